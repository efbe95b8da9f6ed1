// The seam through which the Python package runs plugins that are written in Python. Hosts need nothing here.
#pragma once

#include <lazyplug/plugin.h>

#include <functional>
#include <lazyplug/registry.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace lazyplug {

class Interpreter {
 public:
  struct Function {
    std::string name;
    std::shared_ptr<const Signature> signature;
    void* user = nullptr;  // for Import to set: what its calls are told apart by
  };
  struct Module {
    const Manifest& manifest;
    bool afresh;  // new code is wanted, beside the old
    // Keep the registry no longer than a call, or it would keep itself open. There is none while its last
    // release closes it.
    std::function<std::optional<Registry>()> registry;
    std::vector<Function> functions{};
    std::string file{};  // for Import to set, if it knows one, even on failure
  };

  virtual ~Interpreter() = default;

  // Returns what keeps the functions alive; any thread may release it. Threads that race for a plugin all
  // come here, and none waits for another in the registry, so the interpreter's own locks order them. A
  // failure with kUnreachableDuringInit or kOutOfResources is not remembered.
  virtual Result<std::shared_ptr<void>> Import(Module& module) = 0;

  // Runs a function, as LAZYPLUG_DISPATCH does. It is given packed lists.
  virtual decltype(lazyplug_dispatch::call) dispatch() const = 0;
};

}  // namespace lazyplug
