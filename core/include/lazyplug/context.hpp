// The host's services, for plugins written in C++. plugin.h states the rules of each.
#pragma once

#include <lazyplug/plugin.h>

#include <atomic>
#include <exception>
#include <initializer_list>
#include <lazyplug/callback.hpp>
#include <lazyplug/detail/call.hpp>
#include <lazyplug/interface.hpp>
#include <lazyplug/log.hpp>
#include <lazyplug/record.hpp>
#include <lazyplug/result.hpp>
#include <lazyplug/tensor.hpp>
#include <lazyplug/value.hpp>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace lazyplug {

// Cheap to copy, usable from any thread, and valid until the plugin's state is destroyed.
// A method that returns no Result throws on failure, which fails the running call.
class Context {
 public:
  explicit Context(const lazyplug_context* raw) noexcept : raw_(raw) {}
  const lazyplug_context* raw() const noexcept { return raw_; }

  // The object of PluginBuilder::State<T>.
  template <class T>
  T& state() const {
    if (raw_->state == nullptr)
      detail::Throw({ErrorCode::kFailed, "there is no state yet: declare one with State<T>()"});
    return *static_cast<T*>(raw_->state);
  }

  // That of the manifest, for the plugin's own files; UTF-8 on Windows. Empty if the plugin is builtin.
  std::string_view directory() const noexcept { return raw_->directory == nullptr ? "" : raw_->directory; }

  // Row-major, uninitialised and aligned to 64 bytes.
  MutableTensor NewTensor(DType dtype, std::span<const int64_t> shape) const {
    return NewTensorFrom(host().new_tensor, dtype, shape);
  }
  MutableTensor NewTensor(DType dtype, std::initializer_list<int64_t> shape) const {
    return NewTensor(dtype, std::span(shape.begin(), shape.size()));
  }

  // These are for a library of [devices], on the thread that runs the call.
  // The caller's stream, such as a cudaStream_t; null is the default one.
  void* stream() const { return devices().stream(raw_); }
  // Row-major and uninitialised, on the arguments' device, from the caller's allocator.
  MutableTensor NewDeviceTensor(DType dtype, std::span<const int64_t> shape) const {
    return NewTensorFrom(devices().new_tensor, dtype, shape);
  }
  MutableTensor NewDeviceTensor(DType dtype, std::initializer_list<int64_t> shape) const {
    return NewDeviceTensor(dtype, std::span(shape.begin(), shape.size()));
  }

  // T declares `static constexpr char kHandleName[]`, and `kHandleCall[]` if Python may call the handle.
  template <class T, class... Args>
  Handle NewHandle(Args&&... args) const {
    lazyplug_value result{};
    const lazyplug_status status =
        host().new_handle(raw_, &detail::HandleTag<T>::kType, new T(std::forward<Args>(args)...), &result);
    return detail::TakeResult<Handle>(status, result, fields_of()).value();
  }

  // T is bool, a number, std::string or a std::vector of one of them.
  template <class T>
  T Config(const char* key) const {
    lazyplug_value result{};
    const lazyplug_status status = host().config(raw_, key, &result);
    if (status == LAZYPLUG_OK && !Matches<T>(result)) {
      lazyplug_release(&result);
      detail::Throw({ErrorCode::kWrongType, "the setting '" + std::string(key) + "' is not of type " +
                                                detail::Convert<T>::kName.chars});
    }
    return detail::TakeResult<T>(status, result, fields_of()).value();
  }

  void Log(LogLevel level, const std::string& message) const {
    host().log(raw_, static_cast<int32_t>(level), message.c_str());
  }

  // Whether a declared plugin or interface is installed in a fitting version. Loads nothing.
  bool Available(const char* name) const { return host().available(raw_, name) != 0; }

  // The providers of a declared interface, best first. Loads nothing.
  template <class Table>
  std::vector<std::string> Providers() const {
    std::vector<std::string> names;
    while (const char* name = host().provider_name(raw_, kInterfaceId<Table>, names.size())) {
      names.emplace_back(name);
    }
    return names;
  }

  // Loads the provider `name`, or else the best that loads.
  template <class Table>
  Result<Interface<Table>> LoadProvider(const char* name = nullptr, uint32_t min_size = sizeof(Table)) const {
    lazyplug_provider provider{};
    lazyplug_value result{};
    const lazyplug_status status =
        host().load_provider(raw_, kInterfaceId<Table>, name, min_size, &provider, &result);
    if (status != LAZYPLUG_OK) return detail::TakeError(status, result, fields_of()(&result));
    return Interface<Table>(provider, nullptr);
  }

  // An object of a declared interface's class, from that provider or from the best that loads. Unlike the
  // host's, it keeps no plugin running: release it by the time that this plugin's state is destroyed.
  template <class Base, class... Args>
  Result<std::shared_ptr<Base>> Create(const std::string& plugin, Args&&... args) const {
    return detail::Create<Base>(AskForObject{raw_, plugin.c_str()}, std::forward<Args>(args)...);
  }
  template <class Base, class... Args>
  Result<std::shared_ptr<Base>> CreateBest(Args&&... args) const {
    return detail::Create<Base>(AskForObject{raw_, nullptr}, std::forward<Args>(args)...);
  }

  size_t thread_count() const { return host().thread_count(raw_); }

  // Runs body(begin, end) over [0, count). If ranges throw, the exception of the lowest one is rethrown here.
  template <class Body>
  void ParallelFor(size_t count, size_t grain, const Body& body) const {
#ifdef __cpp_exceptions
    struct Job {
      const Body& body;
      std::atomic_flag locked;
      size_t failed_at;
      std::exception_ptr failure;
    } job{body, {}, count, nullptr};
    auto run = [](void* user, size_t begin, size_t end) noexcept {
      Job& shared = *static_cast<Job*>(user);
      try {
        shared.body(begin, end);
      } catch (...) {
        while (shared.locked.test_and_set(std::memory_order_acquire)) continue;
        if (begin < shared.failed_at) shared.failed_at = begin, shared.failure = std::current_exception();
        shared.locked.clear(std::memory_order_release);
      }
    };
    host().parallel_for(raw_, count, grain, run, &job);
    if (job.failure) std::rethrow_exception(job.failure);
#else
    const Body* shared = &body;
    auto run = [](void* user, size_t begin, size_t end) { (**static_cast<const Body**>(user))(begin, end); };
    host().parallel_for(raw_, count, grain, run, &shared);
#endif
  }

 private:
  struct AskForObject {
    Result<void> operator()(const detail::ClassShape& shape, detail::Creation& creation) const {
      const auto* classes = static_cast<const detail::ClassServices*>(
          lazyplug_host_extension(context, detail::kClassesExtension));
      if (classes == nullptr)
        return Error{ErrorCode::kNeedsNewerLazyplug, "this host's lazyplug has no classes: upgrade the host"};
      lazyplug_value result{};
      const lazyplug_status status = classes->create(context, &shape, plugin, &creation, &result);
      return detail::TakeResult<void>(status, result, detail::FieldsByHost{context});
    }

    const lazyplug_context* context;
    const char* plugin;
  };

  const lazyplug_host& host() const noexcept { return *raw_->host; }
  // A host that lacks them loads no device's library.
  const lazyplug_devices& devices() const {
    return *static_cast<const lazyplug_devices*>(lazyplug_host_extension(raw_, LAZYPLUG_DEVICES));
  }
  detail::FieldsByHost fields_of() const noexcept { return {raw_}; }

  MutableTensor NewTensorFrom(decltype(lazyplug_host::new_tensor) service, DType dtype,
                              std::span<const int64_t> shape) const {
    lazyplug_value result{};
    const lazyplug_status status =
        service(raw_, {dtype.code, dtype.bits, 1}, static_cast<int32_t>(shape.size()), shape.data(), &result);
    return detail::TakeResult<MutableTensor>(status, result, fields_of()).value();
  }

  template <class T>
  static bool Matches(const lazyplug_value& value) {
    if (!detail::Holds<T>(value.kind)) return false;
    if constexpr (requires(T list) { list.emplace_back(); }) {
      for (size_t i = 0; i < value.size; ++i) {
        if (!Matches<typename T::value_type>(value.as.items[i])) return false;
      }
    }
    return true;
  }

  const lazyplug_context* raw_;
};

template <class Signature>
class Import {
  static_assert(detail::kNever<Signature>, "Import needs a signature, as in Import<double(double)>");

 public:
  Import(Context, const std::string&) {}
};

// A function of a declared dependency. Keep it in the plugin's state. It binds at its first call, so a
// dependency that is missing fails only the calls that need it. Trailing parameters with defaults may be left
// out.
template <class R, class... Args>
class Import<R(Args...)> {
 public:
  Import(Context context, std::string name) : context_(context.raw()), name_(std::move(name)) {}

  Result<R> operator()(const std::remove_cvref_t<Args>&... args) const {
    auto call = [this](const lazyplug_value* packed, lazyplug_value* result) {
      const lazyplug_import* bound = bound_.load(std::memory_order_acquire);
      if (bound == nullptr) {
        const lazyplug_packed_lists* lists = detail::PackedListsOf(context_);
        const lazyplug_status status = (lists != nullptr ? lists->bind : context_->host->bind)(
            context_, name_.c_str(), detail::kSignature<R, Args...>.chars, &bound, result);
        if (status != LAZYPLUG_OK) return status;
        bound_.store(bound, std::memory_order_release);
      }
      if constexpr (detail::kShapeOfAny<Args...>.packs) {
        if (detail::PackedListsOf(context_) == nullptr) {
          const Value plain =
              detail::Unpacked({LAZYPLUG_TUPLE, 0, {.items = packed}, sizeof...(Args), nullptr});
          return context_->host->call(context_, bound, plain.raw().as.items, sizeof...(Args), result);
        }
      }
      return context_->host->call(context_, bound, packed, sizeof...(Args), result);
    };
    return detail::CallTyped<R>(call, detail::FieldsByHost{context_}, args...);
  }

 private:
  const lazyplug_context* context_;
  std::string name_;
  mutable std::atomic<const lazyplug_import*> bound_{nullptr};
};

}  // namespace lazyplug
