#include <cxxabi.h>
#include <cstdlib>

#include "platform/library.hpp"

namespace lazyplug::platform {

std::string Demangle(const std::string& symbol) {
  char* readable =
      symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr) : nullptr;
  std::string name = readable == nullptr ? symbol : readable;
  std::free(readable);
  return name;
}

}  // namespace lazyplug::platform
