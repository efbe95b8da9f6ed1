// Writing a plugin in C++. Headers only: a plugin links no lazyplug library.
//
//   double Twice(double x) { return 2 * x; }
//   LAZYPLUG_PLUGIN(arithmetic, "1.0.0", plugin) { plugin.Export<Twice>("twice"); }
#pragma once

#include <lazyplug/plugin.h>

#include <lazyplug/context.hpp>
#include <lazyplug/detail/export.hpp>
#include <lazyplug/interface.hpp>
#include <type_traits>
#include <vector>

namespace lazyplug {

// Describes the plugin, once per process. The work of starting belongs in the state's constructor.
class PluginBuilder {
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
                    .shutdown = nullptr} {}
  PluginBuilder(const PluginBuilder&) = delete;

  // A free function, or a member of the state. It may take a Context first, and may return a Result.
  // std::invalid_argument becomes kInvalidArgument, std::bad_alloc kOutOfMemory, other exceptions kFailed.
  template <auto Function>
  void Export(const char* name) {
    using Traits = decltype(detail::DescribeFunction(Function));
    functions_.push_back({sizeof(lazyplug_function), name, Traits::kTypes, &Traits::template Call<Function>});
    descriptor_.functions = functions_.data();
    descriptor_.function_count = functions_.size();
  }

  // One T per registry, made by `init` from a Context or from nothing, and destroyed by `shutdown`.
  template <class T>
  void State() {
    descriptor_.init = [](const lazyplug_context* raw, void** state, lazyplug_value* result) noexcept {
      try {
        if constexpr (Context context(raw); std::is_aggregate_v<T> || !std::is_constructible_v<T, Context&>) {
          *state = new T();
        } else {
          *state = new T(context);
        }
        return lazyplug_status{LAZYPLUG_OK};
      } catch (...) {
        return detail::FailWithException(raw, result);
      }
    };
    descriptor_.shutdown = [](const lazyplug_context* raw) noexcept { delete static_cast<T*>(raw->state); };
  }

  // `table` must be static. Its functions are called directly, so they must not throw.
  template <class Table>
  void Provide(const Table& table) {
    interfaces_.push_back({sizeof(lazyplug_interface), kInterfaceId<Table>, &table});
    descriptor_.interfaces = interfaces_.data();
    descriptor_.interface_count = interfaces_.size();
  }
  template <class Table>
  void Provide(const Table&& temporary) = delete;

  const lazyplug_plugin* descriptor() const noexcept { return &descriptor_; }

 private:
  lazyplug_plugin descriptor_;
  std::vector<lazyplug_function> functions_;
  std::vector<lazyplug_interface> interfaces_;
};

}  // namespace lazyplug

// Heads the function that fills `builder`. The builder is never destroyed: threads may outlive main().
#define LAZYPLUG_PLUGIN(name, version, builder)                     \
  static void lazyplug_describe_##name(::lazyplug::PluginBuilder&); \
  LAZYPLUG_ENTRY(name) {                                            \
    static const ::lazyplug::PluginBuilder* const described = [] {  \
      auto* fresh = new ::lazyplug::PluginBuilder(#name, version);  \
      lazyplug_describe_##name(*fresh);                             \
      return fresh;                                                 \
    }();                                                            \
    return described->descriptor();                                 \
  }                                                                 \
  static void lazyplug_describe_##name([[maybe_unused]] ::lazyplug::PluginBuilder& builder)
