#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace plugcheck {

inline constexpr int kExitClean = 0;
inline constexpr int kExitErrorsFound = 1;
inline constexpr int kExitFailure = 2;

// One option or positional argument of a command.
struct Option {
  // A bool is a flag, and a vector repeats. Numbers are not negative. What a target holds is its default.
  using Target = std::variant<bool*, std::string*, std::vector<std::string>*, std::optional<std::uint32_t>*,
                              std::optional<double>*>;

  std::string name;  // "--entry", or "PATH" for a positional argument
  Target target;
  std::string help;
  std::string value_name = {};  // "MODULE" in "--entry MODULE"
  bool required = false;
  std::vector<std::string> choices = {};
  bool is_path = false;
};

// For an option that names a file or a folder. Its target gets `/` for the system's own separator.
inline Option PathOption(Option option) {
  option.is_path = true;
  return option;
}

using Options = std::vector<Option>;

// A subcommand. Each has a line in the table of commands/commands.cpp.
class Command {
 public:
  virtual ~Command() = default;

  // Appends options that point into this object. They are filled before Run.
  virtual void Declare(Options& options) = 0;
  // Returns kExitClean or kExitErrorsFound, or throws Failure.
  virtual int Run() = 0;
};

}  // namespace plugcheck
