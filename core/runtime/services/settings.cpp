#include "runtime/services/settings.hpp"

#include "base/text.hpp"
#include "manifest/types.hpp"
#include "runtime/calls/marshal.hpp"
#include "runtime/reports/errors.hpp"

namespace lazyplug::runtime {
namespace {

// An empty list as the default leaves the type of its items open.
Type TypeOfDefault(const Literal& initial) {
  using manifest::KindBit;
  const uint32_t kind = manifest::KindOf(initial);
  Type type{.kinds = kind <= LAZYPLUG_LIST ? KindBit(kind) : 0};
  if (const auto* list = initial.get_if<Literal::List>()) {
    const Type open{.kinds = KindBit(LAZYPLUG_BOOL) | KindBit(LAZYPLUG_INT) | KindBit(LAZYPLUG_FLOAT) |
                             KindBit(LAZYPLUG_STR)};
    type.items.push_back(list->empty() ? open : TypeOfDefault(list->front()));
  }
  return type;
}

Error UnknownSetting(const catalog::Entry& entry, const std::string& key, ErrorCode code) {
  std::vector<std::string_view> keys;
  if (const auto* table = entry.manifest.config.get_if<Literal::Table>()) {
    for (const auto& [known, value] : *table) keys.push_back(known);
  }
  return Describe(base::Cat("cannot configure plugin '", entry.name(), "'"),
                  {code, base::Cat("it has no setting ", base::Quote(key)),
                   base::Suggest(key, keys, "use a key that its [config] has")},
                  {.entry = entry});
}

}  // namespace

std::optional<Error> CheckOverrides(const Options& options, const catalog::Entry& entry) {
  const auto overrides = options.config.find(entry.name());
  if (overrides == options.config.end()) return std::nullopt;
  for (const auto& [key, value] : overrides->second) {
    const Literal& initial = entry.manifest.config[key];
    if (initial == Literal()) return UnknownSetting(entry, key, ErrorCode::kBadOption);
    const Type type = TypeOfDefault(initial);
    if (manifest::Fits(value, type)) continue;
    return Describe(
        base::Cat("cannot configure plugin '", entry.name(), "'"),
        {ErrorCode::kBadOption, base::Cat("the setting ", base::Quote(key), " must be ", type.ToString()),
         "give a value of the same type as its default"},
        {.entry = entry});
  }
  return std::nullopt;
}

std::optional<Error> CheckOverrides(const Snapshot& snapshot) {
  for (const auto& [plugin, overrides] : snapshot.options.config) {
    const catalog::Entry* entry = snapshot.catalog().Find(plugin);
    if (entry == nullptr || entry->fatal() != nullptr || !snapshot.resolver().Enabled(plugin)) continue;
    if (std::optional<Error> error = CheckOverrides(snapshot.options, *entry)) return error;
  }
  return std::nullopt;
}

Result<Value> ReadSetting(const Plugin& plugin, const std::string& key) {
  const auto& config = plugin.around().snapshot.options.config;
  const Literal& initial = plugin.entry().manifest.config[key];
  if (initial == Literal()) return UnknownSetting(plugin.entry(), key, ErrorCode::kNotFound);
  const auto overrides = config.find(plugin.name());
  const bool overridden = overrides != config.end() && overrides->second.contains(key);
  return ValueOf(overridden ? overrides->second.at(key) : initial, TypeOfDefault(initial));
}

}  // namespace lazyplug::runtime
