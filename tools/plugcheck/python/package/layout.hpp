// From a path that the user gave to the names that Python would import it by.
#pragma once

#include <string>
#include <vector>

namespace plugcheck::python {

struct Placement {
  std::string root;  // the folder that would be on sys.path
  std::string name;  // dotted
};

// The packages and modules at `path`; none if it holds no Python.
std::vector<Placement> FindPlacements(const std::string& path);

}  // namespace plugcheck::python
