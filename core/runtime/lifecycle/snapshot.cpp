#include "runtime/lifecycle/snapshot.hpp"

#include <algorithm>
#include <cstdio>

#include "base/text.hpp"
#include "manifest/devices.hpp"
#include "manifest/names.hpp"
#include "platform/path.hpp"
#include "platform/process.hpp"
#include "runtime/reports/errors.hpp"

namespace lazyplug::runtime {
namespace {

std::optional<std::vector<std::string>> OnlyWithHost(const Options& options) {
  std::optional<std::vector<std::string>> only = options.only;
  if (only && options.host) only->push_back(options.host->name);
  return only;
}

const catalog::Dependency* FindDeclared(const catalog::Entry& from, std::string_view name) {
  const auto found = std::ranges::find(from.manifest.dependencies, name, &catalog::Dependency::name);
  return found == from.manifest.dependencies.end() ? nullptr : &*found;
}

}  // namespace

catalog::Settings SettingsOf(const Options& options) {
  return {options.trust_index ? catalog::IndexUse::kTrust : catalog::IndexUse::kCheck,
          options.cache_dir.empty() ? platform::Variable("LAZYPLUG_CACHE_DIR")
                                    : platform::PathText(options.cache_dir)};
}

Revision::Revision(const catalog::Catalog& earlier, std::span<const catalog::Amendment> changes,
                   const Options& options)
    : catalog(earlier, changes),
      resolver(catalog, options.disabled, OnlyWithHost(options), options.python != nullptr) {}

Snapshot::Snapshot(Options given, const std::vector<std::string>& directories,
                   std::vector<catalog::Entry> preset)
    : options(std::move(given)),
      first_catalog_(directories, std::move(preset), SettingsOf(options)),
      first_resolver_(first_catalog_, options.disabled, OnlyWithHost(options), options.python != nullptr) {}

void Snapshot::Publish(std::unique_ptr<const Revision> revision) {
  latest_ = &revisions_.emplace_back(std::move(revision))->resolver;
}

const catalog::Entry* Snapshot::PartOf(const catalog::Entry& whole, std::string_view device) const {
  const auto listed = std::ranges::find(whole.manifest.devices, device, &Manifest::Device::name);
  if (listed == whole.manifest.devices.end()) return nullptr;
  return &parts_.Get(base::Cat(reinterpret_cast<uintptr_t>(&*listed)), [&] {
    catalog::Entry part = whole;
    part.manifest = manifest::ManifestOfDevice(whole.manifest, *listed);
    part.builtin = nullptr;
    part.whole = &whole;
    part.device = device;
    return part;
  });
}

Result<const catalog::Entry*> Snapshot::FindLabelled(std::string_view label) const {
  const size_t colon = label.find(':');
  const catalog::Entry* whole =
      colon == std::string_view::npos ? nullptr : catalog().Find(label.substr(0, colon));
  if (whole == nullptr) return Find(label);
  if (const catalog::Entry* part = PartOf(*whole, label.substr(colon + 1))) return part;
  return Describe(
      base::Cat("there is no library ", base::Quote(label)),
      {ErrorCode::kNotFound, "the plugin's manifest has no such device", "name one under [devices]"},
      {.entry = *whole});
}

Result<const catalog::Entry*> Snapshot::Find(std::string_view name) const {
  const catalog::Catalog& catalog = this->catalog();
  if (const catalog::Entry* entry = catalog.Find(name)) return entry;
  if (const std::string_view whole = name.substr(0, name.find(':'));
      whole != name && catalog.Find(whole) != nullptr) {
    return Describe({ErrorCode::kNotFound, base::Cat(base::Quote(name), " is no plugin's name"),
                     base::Cat("write '", whole, "', which here stands for its devices' libraries too")});
  }
  // A suggestion looks at every name, so a flood of misses gets them only at first.
  constexpr size_t kMostComparisons = 1'000'000;
  const std::vector<std::string> names =
      compared_ < kMostComparisons ? catalog.Names() : std::vector<std::string>();
  compared_ += names.size();
  std::vector<std::string> searched = catalog.directories();
  for (const auto& [directory, error] : catalog.unlistable())
    searched.push_back(base::Cat(directory, " (", error.message(), ")"));
  Error error = Describe(
      {ErrorCode::kNotFound, base::Cat("there is no plugin ", base::Quote(name)),
       base::Suggest(name, std::vector<std::string_view>(names.begin(), names.end()),
                     "install it, or add its directory to the search path: the option `paths`, or else "
                     "LAZYPLUG_PATH"),
       base::Cat("\n  searched: ", searched.empty() ? "no directory" : base::Join(searched, ", "))});
  error.plugin = name;
  error.chain = {error.plugin};
  return error;
}

Result<const catalog::Entry*> Snapshot::Reach(const catalog::Entry& from, std::string_view name,
                                              std::string_view reason) const {
  const catalog::Dependency* declared = FindDeclared(from, name);
  if (declared == nullptr) {
    return Describe(base::Cat("cannot reach ", base::Quote(name)),
                    {ErrorCode::kUndeclaredDependency, base::Cat("'", from.name(), "' does not declare it"),
                     "list it under [uses]"},
                    {.entry = from, .reason = reason});
  }
  const catalog::Resolver& resolver = this->resolver();
  const catalog::Resolution resolution = resolver.Resolve(from, *declared);
  if (resolution.target != nullptr) return resolution.target;
  return Describe(base::Cat("cannot reach '", name, "'"),
                  resolver.Explain(from, *declared, resolution.why_not),
                  {.entry = from, .position = declared->position, .reason = reason});
}

std::vector<const catalog::Entry*> Snapshot::Candidates(const catalog::Entry& from,
                                                        std::string_view name) const {
  const catalog::Dependency* declared = FindDeclared(from, name);
  if (declared == nullptr) return {};
  if (manifest::NamesInterface(name)) return resolver().Providers(from, *declared);
  const catalog::Entry* target = resolver().Resolve(from, *declared).target;
  return target == nullptr ? std::vector<const catalog::Entry*>() : std::vector{target};
}

bool Snapshot::ReachesAsProvider(const catalog::Entry& from, std::string_view plugin) const {
  const catalog::Entry* provider = catalog().Find(plugin);
  return provider != nullptr &&
         std::ranges::any_of(provider->manifest.provides, [&](const Manifest::Provided& provided) {
           return (!provided.functions.empty() || !provider->manifest.python.empty()) &&
                  std::ranges::count(Candidates(from, provided.id), provider) > 0;
         });
}

void Snapshot::Log(LogLevel level, std::string_view plugin, std::string_view message) const {
  if (options.log) {
    try {
      options.log(level, plugin, message);
    } catch (...) {  // NOLINT(bugprone-empty-catch)
      // It must not unwind into a plugin, and there is no one to tell.
    }
  } else if (level >= LogLevel::kWarning && !plugin.empty()) {
    const char* label = level == LogLevel::kWarning ? ": warning: " : ": error: ";
    std::fputs(base::Cat(plugin, label, message, "\n").c_str(), stderr);
  }
}

}  // namespace lazyplug::runtime
