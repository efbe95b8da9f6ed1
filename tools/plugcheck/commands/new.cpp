#include "plugcheck/commands/commands.hpp"
#include "plugcheck/plugins/scaffold.hpp"
#include "plugcheck/support/escape.hpp"
#include "plugcheck/support/paths.hpp"
#include "plugcheck/support/terminal.hpp"

namespace plugcheck {
namespace {

class NewCommand : public Command {
 public:
  void Declare(Options& options) override {
    options.push_back(
        {"NAME", &name_, "The plugin's name, in lower-case letters, digits and underscores", "", true});
    options.push_back({.name = "--language",
                       .target = &language_,
                       .help = "C++ by default",
                       .choices = {"c", "c++", "python"}});
    options.push_back({"--wheel", &wheel_, "Make it a Python wheel as well; one in Python always is"});
    options.push_back(
        {"--discover", &discover_, "Make it a wheel for the host that discovers this folder", "FOLDER"});
    options.push_back(
        PathOption({"--directory", &directory_, "Where to write it; ./NAME by default", "DIR"}));
  }

  int Run() override {
    const std::string directory = directory_.empty() ? name_ : directory_;
    const bool wheel = wheel_ || language_ == "python" || !discover_.empty();
    const auto files = Scaffold({name_, language_, wheel, discover_}, directory);
    WriteFiles(files);
    for (const FileChange& file : files) Print("Wrote " + Printable(file.path) + "\n");
    Print("\n" + Printable(JoinPath(directory, "README.md")) + " says how to build, check and call it.\n");
    return kExitClean;
  }

 private:
  std::string name_;
  std::string language_ = "c++";
  std::string directory_;
  std::string discover_;
  bool wheel_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeNewCommand() { return std::make_unique<NewCommand>(); }

}  // namespace plugcheck
