#include "runtime/init_scope.hpp"

#include <unordered_set>

#include "base/text.hpp"
#include "catalog/verdicts.hpp"
#include "runtime/messages.hpp"

namespace lazyplug::runtime {
namespace {

bool Requires(const Slot& plugin, const Slot& target) {
  const Lock lock = Process::Acquire();
  std::vector<const catalog::Entry*> met = {&plugin.entry};
  std::unordered_set<const catalog::Entry*> seen;
  for (size_t next = 0; next < met.size(); ++next) {
    for (const catalog::Entry* required : plugin.core.verdicts->Of(*met[next]).required) {
      if (required == &target.entry) return true;
      if (seen.insert(required).second) met.push_back(required);
    }
  }
  return false;
}

}  // namespace

std::optional<Error> InitScope::Check(const Slot& target, std::string_view reason) {
  const InitScope* scope = this_thread.init;
  auto applies = [&](const Slot& slot) {
    return &slot.core == &target.core && slot.phase == PluginState::kLoading;
  };
  while (scope != nullptr && !applies(scope->slot_)) scope = scope->outer_;
  if (scope == nullptr || Requires(scope->slot_, target)) return std::nullopt;
  const std::string& name = scope->slot_.name();
  return Describe(base::Cat("cannot reach plugin '", target.name(), "'"),
                  {ErrorCode::kUnreachableDuringInit,
                   base::Cat("the init of '", name, "' is running, and '", name, "' does not require it"),
                   base::Cat("make the call after init, or list '", target.name(), "' under [requires]")},
                  {.entry = scope->slot_.entry, .reason = reason});
}

}  // namespace lazyplug::runtime
