#include "manifest/names.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace lazyplug::manifest {
namespace {

constexpr std::string_view kTooLong = "it is longer than 100 characters";
static_assert(kMaxNameLength == 100);

// Sorted. Plugins become Python modules, and their functions attributes.
constexpr std::array<std::string_view, 35> kPythonKeywords = {
    "False", "None",     "True",  "and",    "as",   "assert", "async",  "await",    "break",
    "class", "continue", "def",   "del",    "elif", "else",   "except", "finally",  "for",
    "from",  "global",   "if",    "import", "in",   "is",     "lambda", "nonlocal", "not",
    "or",    "pass",     "raise", "return", "try",  "while",  "with",   "yield"};

}  // namespace

std::string_view CheckIdentifier(std::string_view name) {
  if (name.empty() || !IsLetter(name[0]) ||
      !std::ranges::all_of(name, [](char c) { return IsWordCharacter(c); })) {
    return "it must start with a letter and hold only ASCII letters, digits and underscores";
  }
  if (name.size() > kMaxNameLength) return kTooLong;
  if (std::ranges::binary_search(kPythonKeywords, name)) return "it is a Python keyword";
  return {};
}

std::string_view CheckPluginName(std::string_view name) {
  auto allowed = [](char c) { return IsLower(c) || IsDigit(c) || c == '_'; };
  if (name.empty() || !IsLower(name[0]) || !std::ranges::all_of(name, allowed)) {
    return "it must start with a lower-case letter and hold only lower-case letters, digits and underscores";
  }
  return CheckIdentifier(name);
}

std::string_view CheckRecordName(std::string_view name) {
  if (name.empty() || !IsLetter(name[0]) || IsLower(name[0])) return "it must start with a capital letter";
  return CheckIdentifier(name);
}

std::string_view CheckFieldName(std::string_view name) {
  const bool well_formed = !name.empty() && !IsDigit(name[0]) && std::ranges::all_of(name, IsWordCharacter);
  return well_formed ? "" : "it must be letters, digits and underscores, and not start with a digit";
}

std::string_view CheckModuleName(std::string_view name) {
  // Python takes letters of any script, and an import by name takes keywords too.
  auto fits = [](char c) { return IsWordCharacter(c) || c == '.' || static_cast<unsigned char>(c) >= 0x80; };
  const bool sound = !name.empty() && std::ranges::all_of(name, fits) && name.front() != '.' &&
                     name.back() != '.' && name.find("..") == std::string_view::npos;
  return sound ? "" : "it must be names with dots between them";
}

std::string_view CheckInterfaceId(std::string_view id) {
  const size_t slash = std::min(id.find('/'), id.size());
  const std::string_view name = id.substr(0, slash);
  const std::string_view major = id.substr(std::min(slash + 1, id.size()));
  auto allowed = [](char c) { return IsWordCharacter(c) || c == '.' || c == '-'; };
  if (name.empty() || !IsLetter(name[0]) || !std::ranges::all_of(name, allowed) || major.empty() ||
      !std::ranges::all_of(major, IsDigit) || (major[0] == '0' && major.size() > 1)) {
    return "it must be a name, a slash and a major version, as in \"example.codec/1\"";
  }
  return id.size() > kMaxNameLength ? kTooLong : std::string_view();
}

std::string_view CheckLibraryName(std::string_view name) {
  if (name.find('\\') != std::string_view::npos) return "only `/` parts folders on every system";
  if (name.ends_with('/')) return "it names a folder";
  const bool has_suffix = name.ends_with(".so") || name.ends_with(".dylib") || name.ends_with(".dll");
  return has_suffix ? "it ends as one system's libraries do" : "";
}

std::string LibraryFile(std::string_view name) {
  const size_t stem = name.rfind('/') + 1;
  return base::Cat(name.substr(0, stem), LAZYPLUG_LIBRARY_PREFIX, name.substr(stem), LAZYPLUG_LIBRARY_SUFFIX);
}

}  // namespace lazyplug::manifest
