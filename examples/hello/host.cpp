// hello PLUGIN_DIR
#include <iostream>
#include <lazyplug/registry.hpp>

int main(int argc, char** argv) try {
  // Reads the manifests, and touches no library.
  auto registry = lazyplug::Registry::Open({.paths = {argv + 1, argv + argc}}).value();
  // Checks the signature against the manifest; still nothing is loaded.
  auto mean = registry.Function<double(std::vector<double>)>("summary.rough_mean").value();
  // The first call loads `summary`, whose own call loads `rounding`.
  std::cout << mean({1, 2, 4}).value() << "\n";

  if (lazyplug::Result<double> none = mean({}); !none) std::cout << none.error().message << "\n";
  std::cout << lazyplug::FormatLoadTree(registry.Loads());
} catch (const lazyplug::Exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
