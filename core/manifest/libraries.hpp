// The parts of a manifest that name libraries: the plugin's own, those of its variants, and those of its
// devices.
#pragma once

#include <lazyplug/manifest.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "manifest/fields.hpp"

namespace lazyplug::manifest {

inline bool NamesLibrary(std::string_view key) { return key == "library" || key == "library_name"; }

class LibraryReader : protected FieldReader {
 protected:
  LibraryReader(Manifest& manifest, std::vector<Diagnostic>& diagnostics)
      : FieldReader(diagnostics), manifest_(manifest) {}

  // The file that such a key of `table` means on this system.
  std::string Library(const toml::table& table, std::string_view key, const toml::node& node);
  void ReadVariants(const toml::node& node);
  // `functions` is the manifest's table of that name, if it has one.
  void ReadDevices(const toml::table& devices, const toml::table* functions);
  // A list of some of those, as an interface has too.
  std::vector<std::string> FunctionNames(const toml::node& node, const toml::table* functions);

  Manifest& manifest_;

 private:
  void NeedLibrary(const toml::table& table, std::string_view where, std::string_view tag);
};

}  // namespace lazyplug::manifest
