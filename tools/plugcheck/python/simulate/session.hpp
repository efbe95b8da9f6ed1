// A machine that keeps the state after each parent of the last entry, since the next one mostly shares them.
#pragma once

#include <string_view>
#include <vector>

#include "plugcheck/python/simulate/machine/machine.hpp"

namespace plugcheck::python {

class Session {
 public:
  Session(const Package& package, const SimulatorOptions& options, Machine::Mode mode)
      : machine_(package, options, mode), fresh_(machine_.Save()) {}

  Machine& machine() { return machine_; }

  // Imports "module" or "module:name". Returns the exception, or kUnbound. Throws LimitReached.
  Value Run(std::string_view entry);

 private:
  struct Stage {
    ModuleId module;
    Value exception;
    Machine::Checkpoint state;
  };

  Machine machine_;
  Machine::Checkpoint fresh_;
  std::vector<Stage> done_;
};

}  // namespace plugcheck::python
