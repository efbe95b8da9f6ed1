// A C++ program that ends at once, built with and without lazyplug.
#include <iostream>

#ifdef WITH_LAZYPLUG
#include <lazyplug/registry.hpp>
#endif

int main(int argc, char**) {
  if (argc == 1) return 0;
#ifdef WITH_LAZYPLUG
  std::cout << lazyplug::Registry::Open()->Preload({"any"}).ok();
#endif
  std::cout << "\n";
}
