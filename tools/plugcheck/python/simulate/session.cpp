#include "plugcheck/python/simulate/session.hpp"

#include <algorithm>

#include "plugcheck/python/simulate/interpreter/interpreter.hpp"

namespace plugcheck::python {

Value Session::Run(std::string_view entry) {
  const std::string_view module = entry.substr(0, entry.find(':'));
  const std::string_view name = entry.substr(std::min(module.size() + 1, entry.size()));
  machine_.BeginEntry();
  std::vector<ModuleId> parts;
  for (ModuleId id = machine_.ModuleNamed(module); id != kNoModule; id = machine_.module(id).parent)
    parts.push_back(id);
  std::ranges::reverse(parts);

  done_.erase(std::ranges::mismatch(done_, parts, {}, &Stage::module).in1, done_.end());
  machine_.Restore(done_.empty() ? fresh_ : done_.back().state);
  while (done_.size() < parts.size() && (done_.empty() || done_.back().exception == kUnbound)) {
    const ModuleId id = parts[done_.size()];
    const Value result = machine_.Import(id, kUnbound, Certainty::kCertain);
    done_.push_back(
        {id, machine_.values().Is(result, Kind::kException) ? result : kUnbound, machine_.Save()});
  }
  if (name.empty() || done_.back().exception != kUnbound) return done_.back().exception;
  return Interpreter::RunFromImport(machine_, parts.back(), machine_.values().Name(name));
}

}  // namespace plugcheck::python
