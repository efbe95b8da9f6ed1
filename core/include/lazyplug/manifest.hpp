// What a manifest says; see docs/reference/manifest.md. Later versions may add members.
#pragma once

#include <cstdint>
#include <lazyplug/literal.hpp>
#include <string>
#include <vector>

namespace lazyplug {

// Both count from 1, columns in code points. Line 0 means the file as a whole.
struct Position {
  uint32_t line = 0;
  uint32_t column = 0;

  friend auto operator<=>(const Position&, const Position&) = default;
};

// Lists keep the order of the file.
struct Manifest {
  struct Dependency {
    std::string name;  // a plugin, or an interface id
    std::string range;
    bool eager = false;  // from [requires], not [uses]
    bool optional = false;
    Position position;
  };
  struct Variant {
    std::vector<std::string> cpu;
    std::string library;
    Position position;
  };
  struct Function {
    std::string name;
    std::string signature;
    std::string doc;
    Position position;
  };
  struct Provided {
    std::string id;
    int64_t priority = 0;
    Position position;
    std::vector<std::string> functions{};  // if the interface is these, and no table or class
  };
  struct Record {
    struct Field {
      std::string name;
      std::string type;  // with its default, if it has one: "int = 90"
      Position position;
    };
    std::string name;
    std::vector<Field> fields;
    Position position;
  };
  struct Device {
    std::string name;  // "cuda"
    std::string library;
    std::vector<std::string> functions;
    Position position;
  };

  std::string file;  // absolute; "<builtin NAME>" or "<host>" for those with none
  std::string name;
  std::string version;
  std::string description;
  std::string library;  // relative to `file`, as are those of the variants
  Position name_position;
  Position version_position;
  Position library_position;  // or of `python`; that of the name, if the library is the default
  std::vector<Dependency> dependencies;
  std::vector<Variant> variants;
  std::vector<Function> functions;
  std::vector<Provided> provides;
  Literal config;    // a table of the defaults, or None
  Literal metadata;  // a table, or None
  std::vector<Record> records{};
  std::vector<Device> devices{};
  std::string python{};  // the module of a plugin in Python, which has no library
};

}  // namespace lazyplug
