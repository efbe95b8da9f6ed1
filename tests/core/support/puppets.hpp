// Plugins with any name and any manifest, each a real library of its own, that do what a test tells them.
#pragma once

#include <functional>
#include <lazyplug/plugin.hpp>
#include <memory>

#include "core/support/sandbox.hpp"

namespace lazyplug::test {

struct Greeter {
  static constexpr char kId[] = "test.greeter/1";
  uint32_t size;
  const char* (*greet)(void* state);
};

// Its one function is `run(x: int) -> int`.
struct Puppet {
  std::string name;
  std::string version;
  std::function<void(Context)> init = [](Context) {};
  std::function<int64_t(Context, int64_t)> run = [](Context, int64_t x) { return x; };
  std::function<void(Context)> shutdown = [](Context) {};
  std::unique_ptr<PluginBuilder> builder;
};

class PuppetSandbox : public Sandbox {
 protected:
  ~PuppetSandbox() override;

  // `tables` goes into its manifest from line 4 on. It provides Greeter, with its name, if they say so.
  Puppet& Add(const std::string& name, const std::string& tables = "", const std::string& version = "1.0.0");

  static Result<int64_t> Run(const Registry& registry, const std::string& plugin, int64_t x = 0) {
    const auto run = registry.Function<int64_t(int64_t)>(plugin + ".run");
    return run ? (*run)(x) : run.error();
  }
  static Result<int64_t> Run(Context context, const std::string& plugin, int64_t x = 0) {
    return Import<int64_t(int64_t)>(context, plugin + ".run")(x);
  }
};

}  // namespace lazyplug::test
