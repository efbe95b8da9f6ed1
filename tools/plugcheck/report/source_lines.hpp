#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace plugcheck {

// The lines of the files that findings point into. Each file is read once, when it is first asked for.
class SourceLines {
 public:
  // Without its line end. Nothing, if the file cannot be read, is not text or has no such line, or if the
  // line is thousands of characters long.
  std::optional<std::string_view> Line(const std::string& file, std::uint32_t line);

 private:
  struct Source {
    std::string text;
    std::vector<std::string_view> lines;
  };

  std::map<std::string, Source> sources_;
};

}  // namespace plugcheck
