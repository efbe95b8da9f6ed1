// The spelling of names. Each check returns why a name is wrong, or nothing.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace lazyplug::manifest {

inline constexpr size_t kMaxNameLength = 100;

// [a-z][a-z0-9_]*, and no Python keyword.
std::string_view CheckPluginName(std::string_view name);
// A function's or a parameter's: [A-Za-z][A-Za-z0-9_]*, and no Python keyword.
std::string_view CheckIdentifier(std::string_view name);
// [A-Z][A-Za-z0-9_]*, and no Python keyword. Built-in types, today's and later ones, are in lower case.
std::string_view CheckRecordName(std::string_view name);
// [A-Za-z_][A-Za-z0-9_]*, as any member of a C++ struct.
std::string_view CheckFieldName(std::string_view name);
// "mylib.resample"
std::string_view CheckModuleName(std::string_view name);
// "example.codec/1": a name, a slash and a major version.
std::string_view CheckInterfaceId(std::string_view id);
// "bin/sharpen": a library's path, without what each system puts around its name.
std::string_view CheckLibraryName(std::string_view name);

// The file that such a name means here: bin/libsharpen.so, bin/libsharpen.dylib or bin/sharpen.dll.
std::string LibraryFile(std::string_view name);

// Whether a dependency's name means an interface rather than a plugin.
inline bool NamesInterface(std::string_view name) { return name.find('/') != std::string_view::npos; }

// For the parsers' tokens, which are too short to be worth a call to memcmp.
inline bool StartsWithToken(std::string_view text, std::string_view token) {
  if (text.size() < token.size()) return false;
  for (size_t i = 0; i < token.size(); ++i) {
    if (text[i] != token[i]) return false;
  }
  return true;
}

inline bool IsDigit(char c) { return c >= '0' && c <= '9'; }
inline bool IsLower(char c) { return c >= 'a' && c <= 'z'; }
inline bool IsLetter(char c) { return IsLower(c) || (c >= 'A' && c <= 'Z'); }
inline bool IsWordCharacter(char c) { return IsLetter(c) || IsDigit(c) || c == '_'; }

}  // namespace lazyplug::manifest
