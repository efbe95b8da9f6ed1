#include "base/text.hpp"
#include "catalog/second_look.hpp"
#include "manifest/names.hpp"
#include "runtime/changes/objections.hpp"
#include "runtime/changes/updater.hpp"
#include "runtime/reports/errors.hpp"
#include "runtime/services/settings.hpp"

namespace lazyplug::runtime {

Result<void> Updater::Reload(std::string_view name) {
  const Result<std::vector<const Plugin*>> replaced = StartBeside(name);
  if (!replaced) return replaced.error();
  loader_.around().retirement.Add(*replaced);
  return {};
}

Result<std::vector<const Plugin*>> Updater::StartBeside(std::string_view name) {
  const Turn turn(*this, "reload");
  if (turn.refusal()) return *turn.refusal();
  const catalog::Resolver& before = snapshot_.resolver();
  const catalog::Entry* old = before.catalog().Find(name);
  auto refuse = [&](const catalog::Obstacle& why) {
    return Describe(base::Cat("cannot reload plugin '", name, "'"), why.fault,
                    {.entry = *why.culprit, .position = why.position});
  };
  if (old != nullptr && (old->builtin != nullptr || old->is_host))
    return refuse(
        {old, {}, {ErrorCode::kRestartRequired, "it is part of the program", "restart the program"}});
  if (!manifest::CheckPluginName(name).empty() && old == nullptr) return snapshot_.Find(name).error();

  const catalog::Amendment fresh = catalog::ReadAgain(directories_, std::string(name));
  if (!fresh.entry && old == nullptr) return snapshot_.Find(name).error();
  if (!fresh.entry) {
    return refuse({old,
                   {},
                   {ErrorCode::kNotFound, "its manifest is gone, or has no [plugin] table",
                    "put it back, by renaming it into place"}});
  }
  const Revision tried(before.catalog(), {&fresh, 1}, snapshot_.options);
  catalog::Verdicts verdicts(tried.resolver);
  if (const catalog::Obstacle* obstacle = verdicts.Of(*fresh.entry).obstacle) return refuse(*obstacle);
  if (std::optional<Error> error = CheckOverrides(snapshot_.options, *fresh.entry)) return *std::move(error);

  // The code to start: as much as has been asked for. So a plugin that only a worker runs stays out of the
  // host.
  std::vector<const catalog::Entry*> needed;
  if (old != nullptr && loader_.PluginOf(*old).phase() != PluginState::kUnloaded)
    needed.push_back(fresh.entry.get());
  if (const Plugin* running = Running(name)) {
    if (const auto objection = FindChangedSignature(*old, *fresh.entry)) return refuse(*objection);
    if (const auto objection =
            FindRefusingDependant(*old, before, tried.resolver, before.catalog().Entries()))
      return refuse(*objection);
    for (const Plugin* part : loader_.PartsOf(*running)) {
      const catalog::Entry* same = snapshot_.PartOf(*fresh.entry, part->entry().device);
      if (same != nullptr && part->phase() == PluginState::kLoaded) needed.push_back(same);
    }
  }
  for (const catalog::Entry* entry : needed) {
    loader_.ForgetFailures(*entry);
    if (std::optional<Error> error = loader_.Load(*entry, {"reload", nullptr, entry})) {
      refused_.push_back(fresh.entry);
      const Plugin* failed = &loader_.PluginOf(*fresh.entry);
      loader_.around().retirement.Add({&failed, 1});
      if (error->code != ErrorCode::kInitFailed || error->plugin != name) return *std::move(error);
      return refuse({entry, {}, {error->code, error->cause, "remove that cause, then reload it again"}});
    }
  }
  stamp_.reset();
  return Publish({&fresh, 1});
}

}  // namespace lazyplug::runtime
