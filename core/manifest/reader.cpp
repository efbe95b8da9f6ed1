#include "manifest/reader.hpp"

#include <algorithm>

#include "manifest/fields.hpp"
#include "manifest/prescan.hpp"
#include "manifest/schema.hpp"
#include "manifest/syntax_error.hpp"

namespace lazyplug::manifest {

const Diagnostic* Reading::fatal() const {
  const auto found = std::ranges::find_if(diagnostics, &Diagnostic::fatal);
  return found == diagnostics.end() ? nullptr : &*found;
}

Reading ReadManifest(std::string_view text, std::string_view name, std::string file) {
  Reading reading;
  reading.manifest.name = name;
  reading.manifest.file = std::move(file);
  if (std::optional<Diagnostic> refusal = Prescan(text)) {
    reading.diagnostics.push_back(*std::move(refusal));
    return reading;
  }
  try {
    const toml::table root = toml::parse(text);
    reading.is_manifest = LooksLikeManifest(root, name);
    if (reading.is_manifest) ReadSchema(root, reading);
  } catch (const toml::parse_error& error) {
    reading.diagnostics.push_back(ExplainSyntaxError(text, PositionOf(error), error.description()));
  }
  std::ranges::stable_sort(reading.diagnostics, {}, &Diagnostic::position);
  return reading;
}

}  // namespace lazyplug::manifest
