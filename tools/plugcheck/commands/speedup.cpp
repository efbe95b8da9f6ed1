#include "plugcheck/commands/speedup/speedup.hpp"

#include "plugcheck/commands/commands.hpp"
#include "plugcheck/platform/programs.hpp"
#include "plugcheck/platform/python.hpp"
#include "plugcheck/support/failure.hpp"
#include "plugcheck/support/paths.hpp"

namespace plugcheck {
namespace {

class SpeedupCommand : public Command {
 public:
  void Declare(Options& options) override {
    options.push_back(PathOption({.name = "PATH",
                                  .target = &request_.folder,
                                  .help = "The folder with the package's __init__.py, or a native program",
                                  .required = true}));
    options.push_back({"--use", &request_.uses,
                       "Python code, or the program's arguments, that should start sooner; may repeat",
                       "CODE", true});
    options.push_back(
        PathOption({"--output", &output_, "For a program: the folder to write its quicker twin to", "DIR"}));
    options.push_back({"--setup", &request_.setup, "Python code to run before each use, untimed", "CODE"});
    options.push_back({"--test", &request_.test, "A shell command that must still pass", "COMMAND"});
    options.push_back(PathOption(
        {"--python", &request_.python, "The interpreter that has the package's dependencies", "EXE"}));
    options.push_back({"--accept", &request_.accepted,
                       "Take the doubted edits in or of this module; may repeat", "MODULE"});
    options.push_back({"--timeout", &seconds_, "The longest that a use or an import may take", "SECONDS"});
    options.push_back({"--write", &request_.write, "Change the files, all or none"});
    reporter_.Declare(options);
  }

  int Run() override {
    if (!(seconds_ >= 1 && seconds_ <= 1e6)) throw Failure("--timeout must be from 1 to 1000000 seconds");
    request_.limit_seconds = seconds_.value_or(0);
    const std::string& path = request_.folder;
    if (output_.empty()) {
      if (platform::IsProgram(platform::FindProgram(path)) && !path.ends_with(".py"))
        throw Failure(path + " is a program; add --output DIR, the folder for its quicker twin");
      return speedup::SpeedUpPackage(request_, reporter_);
    }
    if (IsFolder(path))
      throw Failure(path + " is a folder, and --output is for a program; a Python package takes --write");
    if (!request_.setup.empty() || !request_.test.empty() || !request_.accepted.empty())
      throw Failure("--setup, --test and --accept are for a Python package; give a program more of --use");
    return speedup::SpeedUpProgram({path, request_.uses, output_, request_.limit_seconds}, reporter_);
  }

 private:
  speedup::PackageRequest request_ = {.python = platform::Python().program};
  std::string output_;
  std::optional<double> seconds_ = 90;
  Reporter reporter_;
};

}  // namespace

std::unique_ptr<Command> MakeSpeedupCommand() { return std::make_unique<SpeedupCommand>(); }

}  // namespace plugcheck
