// Writing a plugin in C++. Headers only: a plugin links no lazyplug library.
//
//   double Twice(double x) { return 2 * x; }
//   LAZYPLUG_PLUGIN(arithmetic, "1.0.0", plugin) { plugin.Export<Twice>("twice"); }
#pragma once

#include <lazyplug/plugin.h>

#include <algorithm>
#include <cstring>
#include <lazyplug/context.hpp>
#include <lazyplug/detail/export.hpp>
#include <lazyplug/detail/provide.hpp>
#include <lazyplug/interface.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace lazyplug {

// Describes the plugin, once per process. The work of starting belongs in the state's constructor.
class LAZYPLUG_DETAIL_LAYOUT PluginBuilder {
 public:
  PluginBuilder(const char* name, const char* version)
      : descriptor_{.size = sizeof(lazyplug_plugin),
                    .abi_version = LAZYPLUG_ABI_VERSION,
                    .name = name,
                    .version = version,
                    .functions = nullptr,
                    .function_count = 0,
                    .interfaces = nullptr,
                    .interface_count = 0,
                    .init = nullptr,
                    .shutdown = nullptr,
                    .get_extension = &detail::OfferPackedLists} {}
  PluginBuilder(const PluginBuilder&) = delete;

  // A free function, or a member of the state's class; name that class as `Derived` if it inherits the
  // member. It may take a Context first, and may return a Result. std::invalid_argument becomes
  // kInvalidArgument, std::bad_alloc kOutOfMemory, other exceptions kFailed.
  template <auto Function, class Derived = void>
  void Export(const char* name) {
    const detail::Exportable exported = detail::ExportableOf<Function, Derived>();
    functions_.push_back(
        {sizeof(lazyplug_function), Keep(std::string(name)).c_str(), exported.signature, exported.call});
    descriptor_.functions = functions_.data();
    descriptor_.function_count = functions_.size();
    if (exported.state_class != nullptr) member_classes_.push_back(exported.state_class);
  }

  // One T per registry, made by `init` from a Context or from nothing, and destroyed by `shutdown`.
  template <class T>
  void State() {
    state_class_ = &detail::type_tag<T>;
    descriptor_.init = [](const lazyplug_context* raw, void** state, lazyplug_value* result) noexcept {
      return detail::Guarded(raw, result, [&] {
        *state = NewState<T>(Context(raw));
        return LAZYPLUG_OK;
      });
    };
    descriptor_.shutdown = [](const lazyplug_context* raw) noexcept { delete static_cast<T*>(raw->state); };
  }

  // A class for an interface that LAZYPLUG_INTERFACE declares. Its constructor takes the types that are
  // listed there, perhaps after a Context.
  template <class Base, class Class = void>
  void Provide() {
    const detail::ClassTable& table = Keep(detail::ClassTableOf<Base, Class>());
    AddInterface(table.shape.id, &table);
  }

  // The table is copied. Its functions are called directly, so they must not throw.
  template <class Table>
  void Provide(const Table& table) {
    detail::AssertTable<Table>();
    if constexpr (detail::IsTable<Table>) {
      Table& copy = Keep(table);
      const auto size = static_cast<uint32_t>(std::min<size_t>(detail::SizeOfTable(&table), sizeof copy));
      std::memcpy(static_cast<void*>(&copy), &size, sizeof size);
      AddInterface(kInterfaceId<Table>, &copy);
    }
  }

  // For LAZYPLUG_PLUGIN, once the description is complete.
  const lazyplug_plugin* Finish() noexcept {
    for (const char* member_class : member_classes_) {
      if (member_class == state_class_) continue;
      descriptor_.get_extension = [](const char* id) -> const void* {
        return id == std::string_view(detail::kMistakeExtension) ? kForeignMember : nullptr;
      };
      descriptor_.init = [](const lazyplug_context* raw, void**, lazyplug_value* result) {
        return raw->host->fail(raw, LAZYPLUG_FAILED, kForeignMember, result);
      };
    }
    return &descriptor_;
  }

 private:
  static constexpr const char* kForeignMember =
      "it exports a member of another class than that of State<T>(); for an inherited one, write "
      "Export<&T::Member, T>";

  template <class T>
  static T* NewState([[maybe_unused]] Context context) {
    if constexpr (std::is_aggregate_v<T> && !std::is_default_constructible_v<T> &&
                  requires { new T{context}; }) {
      return new T{context};
    } else if constexpr (!std::is_aggregate_v<T> && std::is_constructible_v<T, Context&>) {
      return new T(context);
    } else if constexpr (requires { new T(); }) {
      return new T();
    } else {
      static_assert(detail::kNever<T>, "State<T> needs a public constructor from a Context or from nothing");
      return nullptr;
    }
  }

  template <class T>
  T& Keep(T value) {
    const auto kept = std::make_shared<T>(std::move(value));
    kept_.push_back(kept);
    return *kept;
  }

  void AddInterface(const char* id, const void* table) {
    interfaces_.push_back({sizeof(lazyplug_interface), id, table});
    descriptor_.interfaces = interfaces_.data();
    descriptor_.interface_count = interfaces_.size();
  }

  lazyplug_plugin descriptor_;
  std::vector<lazyplug_function> functions_;
  std::vector<lazyplug_interface> interfaces_;
  std::vector<std::shared_ptr<const void>> kept_;
  std::vector<const char*> member_classes_;
  const char* state_class_ = nullptr;
};

}  // namespace lazyplug

// Heads the function that fills `builder`. The builder is never destroyed: threads may outlive main().
#define LAZYPLUG_PLUGIN(name, version, builder)                     \
  static void lazyplug_describe_##name(::lazyplug::PluginBuilder&); \
  LAZYPLUG_ENTRY(name) {                                            \
    static const lazyplug_plugin* const described = [] {            \
      auto* fresh = new ::lazyplug::PluginBuilder(#name, version);  \
      lazyplug_describe_##name(*fresh);                             \
      return fresh->Finish();                                       \
    }();                                                            \
    return described;                                               \
  }                                                                 \
  static void lazyplug_describe_##name([[maybe_unused]] ::lazyplug::PluginBuilder& builder)
