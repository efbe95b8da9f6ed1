#include <lazyplug/registry.hpp>
#include <set>

#include "base/text.hpp"
#include "manifest/names.hpp"
#include "manifest/version.hpp"
#include "platform/path.hpp"
#include "runtime/engine.hpp"
#include "runtime/reports/errors.hpp"
#include "runtime/reports/problems.hpp"
#include "runtime/search_path.hpp"
#include "runtime/services/settings.hpp"

namespace lazyplug {
namespace {

Error BadOption(std::string_view option, std::string_view text, std::string_view why) {
  return runtime::Describe(
      {ErrorCode::kBadOption, base::Cat("the option `", option, "` has ", base::Quote(text), ": ", why)});
}

Result<catalog::Entry> EntryOfHost(const Host& host) {
  std::string_view why = manifest::CheckPluginName(host.name);
  if (!why.empty()) return BadOption("host.name", host.name, why);
  if (!manifest::ParseVersion(host.version, &why)) return BadOption("host.version", host.version, why);
  catalog::Entry entry = catalog::HostEntry(host.name, host.version);
  std::set<std::string_view> ids;
  for (const HostInterface& interface : host.interfaces) {
    why = manifest::CheckInterfaceId(interface.id);
    if (interface.table == nullptr) why = "its table is null";
    if (!ids.insert(interface.id).second) why = "it is given twice";
    if (!why.empty()) return BadOption("host.interfaces", interface.id, why);
    entry.manifest.provides.push_back({interface.id, interface.priority, {}});
  }
  return entry;
}

Result<std::vector<catalog::Entry>> PresetEntries(const Options& options) {
  std::vector<catalog::Entry> entries;
  std::set<std::string_view> names;
  if (options.host) {
    Result<catalog::Entry> host = EntryOfHost(*options.host);
    if (!host) return host.error();
    entries.push_back(*std::move(host));
    names.insert(options.host->name);
  }
  for (const Builtin& builtin : options.builtin) {
    if (!names.insert(builtin.name).second) return BadOption("builtin", builtin.name, "that name is taken");
    if (builtin.entry == nullptr) return BadOption("builtin", builtin.name, "its entry point is null");
    entries.push_back(
        {manifest::ReadManifest(builtin.manifest, builtin.name, base::Cat("<builtin ", builtin.name, ">")),
         builtin.entry});
    if (!entries.back().is_manifest)
      return BadOption("builtin", builtin.name, "its manifest has no [plugin] table");
  }
  return entries;
}

}  // namespace

Result<Registry> Registry::Open(Options options) {
  if (!(options.timeout.count() >= 0))
    return BadOption("timeout", std::to_string(options.timeout.count()),
                     "give a number of seconds, or zero for no limit");
  if (!options.worker.empty())
    options.worker = platform::PathFromText(platform::Absolute(platform::PathText(options.worker)));
  Result<std::vector<catalog::Entry>> preset = PresetEntries(options);
  if (!preset) return preset.error();
  std::vector<std::string> directories = runtime::DirectoriesOf(options.paths);
  if (directories.empty() && options.default_paths) directories = runtime::DefaultDirectories();
  auto engine = runtime::Engine::Make(std::move(options), directories, *std::move(preset));
  if (std::optional<Error> error = runtime::ShortageIn(engine->snapshot().catalog()))
    return *std::move(error);
  if (std::optional<Error> error = runtime::CheckOverrides(engine->snapshot())) return *std::move(error);
  if (engine->snapshot().catalog().shortages() > 0) return runtime::Describe(catalog::ShortageBehindIndex());
  return Registry(std::move(engine));
}

}  // namespace lazyplug
