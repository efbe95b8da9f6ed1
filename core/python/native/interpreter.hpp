// What every part of the extension needs: the GIL, errors, and settings.
#pragma once

#include <atomic>
#include <lazyplug/literal.hpp>
#include <lazyplug/result.hpp>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "object.hpp"

namespace lazyplug::python {

// A finalising interpreter ends a thread that takes the GIL by unwinding it, which would abort the process.
[[noreturn]] inline void SleepForEver() {
  for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
}

// For C functions that may take the GIL.
template <class Body>
[[gnu::always_inline]] inline auto OrSleepForEver(const Body& body) noexcept {
  try {
    return body();
  } catch (...) {
    SleepForEver();
  }
}

// Lets other threads run Python while it lives.
class WithoutGil {
 public:
  WithoutGil() noexcept : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  ~WithoutGil() {
    OrSleepForEver([this] { PyEval_RestoreThread(state_); });
  }

 private:
  PyThreadState* state_;
};

// How many Python callables plugins may call.
inline std::atomic<size_t> python_callbacks{0};

// A T whose release may stop a plugin or destroy its object. That may wait for a thread of the plugin, and
// the thread for the GIL, to run a callback.
template <class T>
struct EndsWithoutGil : T {
  EndsWithoutGil(T held) : T(std::move(held)) {}
  EndsWithoutGil(const EndsWithoutGil&) = default;
  EndsWithoutGil(EndsWithoutGil&&) = default;
  ~EndsWithoutGil() {
    if (python_callbacks == 0) return;
    const WithoutGil released;
    const T last = std::move(static_cast<T&>(*this));
  }
};

[[noreturn, gnu::cold]] void Raise(const Error& error);
// For a KeyboardInterrupt or the like, which has ended this thread's work for the registry. Raise puts it in
// place of an error whose cause ends with what this returns.
std::string HoldInterruption(const PythonError& interruption);
// For work that reports no error, such as stopping a plugin.
void RaiseIfInterrupted();
// Takes the pending exception. Makes it the cause of a new one, whose message ends with its own.
[[noreturn, gnu::cold]] void RaiseFromPending(PyObject* type, const std::string& message);

// Made as the extension loads, and kept for good. Nothing can be imported while the interpreter ends, and a
// thread that waits for a function's static would hold up the others' garbage collection.
struct Kept {
  static Object Name(const char* name) { return Checked(PyUnicode_InternFromString(name)); }

  const Object plugin_error = Import("lazyplug._errors").attr("PluginError");
  const Object spelling_hint = Import("lazyplug._spelling").attr("hint");
  const Object mapping = Import("_collections_abc").attr("Mapping");
  // types.SimpleNamespace, without the import.
  const Object record_type = Ref(PySys_GetObject("implementation")).type();
  // For each plugin whose import has failed: the error's cause, and the exception.
  const Dict failed_imports;
  // The names that calls look up.
  const Object asarray = Name("asarray"), dlpack = Name("__dlpack__"), graph = Name("torch.autograd.graph"),
               increment_version = Name("increment_version"), is_conj = Name("is_conj"),
               is_neg = Name("is_neg"), max_version = Name("max_version"), numpy = Name("numpy"),
               requires_grad = Name("requires_grad"), tensor = Name("Tensor"), torch = Name("torch");
};
inline const Kept* kept = nullptr;

// TypeError, ValueError, MemoryError or PluginError, with the fields as attributes.
Object ExceptionOf(const Error& error);

template <class T>
T Take(Result<T>&& result) {
  if (!result) Raise(result.error());
  return std::move(result).value();
}

// From sys.modules, or invalid. It imports nothing.
Object LoadedModule(Ref name);

List FromNames(const std::vector<std::string>& names);

Object FromLiteral(const Literal& literal);
// `place` names the value in errors.
Literal ToLiteral(Ref object, const std::string& place);

}  // namespace lazyplug::python
