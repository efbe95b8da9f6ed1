#include "platform/process.hpp"

#include <algorithm>

namespace lazyplug::platform {

std::vector<std::string> SplitVariable(const char* name, std::string_view separators) {
  std::vector<std::string> parts;
  const std::string value = Variable(name);
  for (std::string_view rest = value; !rest.empty();) {
    const size_t end = std::min(rest.find_first_of(separators), rest.size());
    if (end > 0) parts.emplace_back(rest.substr(0, end));
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  return parts;
}

}  // namespace lazyplug::platform
