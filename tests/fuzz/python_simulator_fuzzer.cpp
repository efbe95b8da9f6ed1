// The input is the modules of a package, set apart by lines of "##". Any code can be simulated, and replaying
// recorded runs gives each entry the outcome that it has in a fresh simulator.
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "plugcheck/python/simulate/simulator.hpp"

namespace {

constexpr const char* kFiles[] = {"a.py", "b.py", "__init__.py", "s/__init__.py", "s/c.py"};

// Empty files, whose contents the overlay supplies.
struct ScratchPackage {
  ScratchPackage() : root(std::filesystem::temp_directory_path() / "plugcheck-fuzz-XXXXXX") {
    if (::mkdtemp(root.data()) == nullptr) std::abort();
    std::filesystem::create_directories(root + "/p/s");
    for (const char* file : kFiles) std::ofstream(root + "/p/" + file).flush();
  }
  ~ScratchPackage() { std::filesystem::remove_all(root); }

  std::string root;
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace plugcheck::python;
  static const ScratchPackage scratch;
  std::string_view rest(reinterpret_cast<const char*>(data), size);
  PackageOptions options;
  for (const char* file : kFiles) {
    const std::size_t end = std::min(rest.find("##\n"), rest.size());
    options.overlay[scratch.root + "/p/" + file] = rest.substr(0, end);
    rest.remove_prefix(std::min(end + 3, rest.size()));
  }
  const Package package({scratch.root + "/p"}, options);

  const SimulatorOptions simulated{.python_minor = size % 2 == 0 ? 12 : 15, .record_imports = true};
  Simulator shared(package, simulated);
  for (const char* entry : {"p.s.c", "p.b", "p.a:A"}) {
    Simulator fresh(package, simulated);
    const Outcome expected = fresh.Run(entry);
    const Outcome outcome = shared.Run(entry);
    const bool same = outcome.reason == expected.reason &&
                      outcome.problems.size() == expected.problems.size() &&
                      shared.loaded().size() == fresh.loaded().size();
    if (!same) std::abort();
  }
  Simulator cutting(package, {.record_imports = true, .cut = {"p.s", "heavy.part"}});
  cutting.Run("p.a");
  cutting.imports();
  return 0;
}
