// What a folder offers to Python's import system.
#pragma once

#include <map>
#include <string>

namespace plugcheck::python {

// The files that share one module name.
struct Candidates {
  bool source = false;
  bool folder = false;
  bool linked = false;   // the folder is a symbolic link
  std::string compiled;  // the name of an extension or bytecode file
  std::string stub;      // of a .pyi or .pyx, which stands for an extension that has not been built
};

struct Listing : std::map<std::string, Candidates, std::less<>> {
  std::string error;  // why the folder cannot be read
};

Listing ListDirectory(const std::string& directory);

}  // namespace plugcheck::python
