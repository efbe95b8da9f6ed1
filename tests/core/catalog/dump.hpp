#pragma once

#include <sstream>

#include "catalog/catalog.hpp"
#include "core/support/sandbox.hpp"

namespace lazyplug::test {

inline void Print(std::ostream& out, const Literal& literal) {
  std::visit(
      [&]<class T>(const T& held) {
        out << "<" << literal.variant().index();
        if constexpr (std::is_same_v<T, Literal::List>) {
          for (const Literal& item : held) Print(out, item);
        } else if constexpr (std::is_same_v<T, Literal::Table>) {
          for (const auto& [key, value] : held) Print(out << key, value);
        } else if constexpr (!std::is_same_v<T, std::monostate>) {
          out << held;
        }
        out << ">";
      },
      literal.variant());
}

// Everything that a catalog can tell, written without the index's own encoder.
inline std::string Dump(const fs::path& directory, const catalog::Settings& settings) {
  const catalog::Catalog catalog({directory.generic_string()}, {}, settings);
  std::ostringstream out;
  auto at = [](Position p) { return "@" + std::to_string(p.line) + ":" + std::to_string(p.column) + " "; };
  for (const char* id : {"i.even/1", "i.odd/1"}) {
    for (const catalog::Entry* provider : catalog.Providers(id)) out << id << " " << provider->name() << "\n";
  }
  for (const catalog::Entry* entry : catalog.Entries()) {
    const Manifest& m = entry->manifest;
    out << m.file << m.name << at(m.name_position) << m.version << at(m.version_position) << m.description
        << m.library << at(m.library_position);
    for (const auto& d : m.dependencies) out << d.name << d.range << d.eager << d.optional << at(d.position);
    for (const auto& v : m.variants) out << testing::PrintToString(v.cpu) << v.library << at(v.position);
    for (const auto& f : m.functions) out << f.name << f.signature << f.doc << at(f.position);
    for (const auto& p : m.provides) out << p.id << p.priority << at(p.position);
    for (const auto& d : entry->diagnostics)
      out << static_cast<int>(d.kind) << at(d.position) << d.message << d.help;
    Print(out, m.config);
    Print(out, m.metadata);
    out << "\n";
  }
  return out.str();
}

inline platform::FileStatus StatusOf(const fs::path& file) {
  return platform::StatusOf(file.string()).value();
}

// It keeps its inode and its date.
inline void EditInPlace(const fs::path& file, const std::string& content) {
  const int64_t before = StatusOf(file).stamp.modified_ns;
  std::ofstream(file, std::ios::binary) << content;
  SetWriteTime(file, before);
}

// Every `n` of one digit gives the same size.
inline std::string RichManifest(const std::string& name, unsigned n) {
  return Replace(
      ManifestOf(name,
                 "description = 'é #'\n[requires]\nbase = '^#'\n[uses]\nx = {optional = true}\n"
                 "[[variants]]\ncpu = ['avx2', 'fma']\nlibrary = 'v#.so'\n"
                 "[functions.f]\nsignature = '(a: int = #) -> None'\ndoc = 'Doc.'\n" +
                     std::string(n % 2 == 0 ? "[provides.'i.even/1']" : "[provides.'i.odd/1'] ") +
                     "\npriority = -#\n[config]\ngain = #.5\n[metadata]\na.b = [true, {c = 2024-01-02}]\n",
                 "1.#.0"),
      "#", std::to_string(n));
}

}  // namespace lazyplug::test
