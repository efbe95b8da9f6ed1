#include "plugcheck/scaffold/command.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

#include "manifest/names.hpp"
#include "plugcheck/base/escape.hpp"
#include "plugcheck/base/failure.hpp"
#include "plugcheck/base/files.hpp"
#include "plugcheck/base/terminal.hpp"
#include "plugcheck/base/text.hpp"

namespace plugcheck {
namespace {

namespace fs = std::filesystem;

struct Template {
  std::string_view file;
  std::string_view text;
};

constexpr Template kTemplates[] = {
#include "templates.inc"
};

std::string Replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

class NewCommand : public Command {
 public:
  void Declare(Options& options) override {
    options.push_back(
        {"NAME", &name_, "The plugin's name, in lower-case letters, digits and underscores", "", true});
    options.push_back(
        {.name = "--language", .target = &language_, .help = "C++ by default", .choices = {"c", "c++"}});
    options.push_back({"--wheel", &wheel_, "Make it a Python wheel as well"});
    options.push_back({"--directory", &directory_, "Where to write it; ./NAME by default", "DIR"});
  }

  int Run() override {
    CheckName();
    const fs::path directory = directory_.empty() ? name_ : directory_;
    std::vector<FileContents> files;
    for (const auto& [file, text] : kTemplates) {
      if (file == (language_ == "c" ? "NAME.cpp" : "NAME.c") || (file == "pyproject.toml" && !wheel_))
        continue;
      const fs::path path =
          directory / (file == "gitignore" ? ".gitignore" : Replaced(std::string(file), "NAME", name_));
      if (std::error_code error; fs::exists(fs::symlink_status(path, error))) {
        throw Failure(path.string() +
                      " exists already; choose another name, or another place with --directory");
      }
      files.push_back({path, Fill(text)});
    }
    if (std::error_code error; !fs::create_directories(directory, error) && error) {
      throw Failure("cannot create " + directory.string() + ": " + error.message());
    }
    WriteFiles(files);
    for (const FileContents& file : files) Print("Wrote " + Printable(file.path.string()) + "\n");
    Print("\n" + Printable((directory / "README.md").string()) + " says how to build, check and call it.\n");
    return kExitClean;
  }

 private:
  void CheckName() const {
    std::string_view why = lazyplug::manifest::CheckPluginName(name_);
    if (name_ == "plugcheck" || name_ == "pyproject")
      why = "its manifest would have the name of a configuration file";
    if (why.empty() && wheel_ && name_.ends_with('_')) why = "a wheel's name cannot end in an underscore";
    if (wheel_ && name_ == "lazyplug") why = "installing its wheel would replace lazyplug itself";
    if (!why.empty()) throw Failure(Quoted(name_) + " cannot name a plugin: " + std::string(why));
  }

  // A line that starts with {{wheel}} or {{plain}} is kept for that kind of project alone.
  std::string Fill(std::string_view text) const {
    std::string filled;
    while (!text.empty()) {
      const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
      if (!line.starts_with(wheel_ ? "{{plain}}" : "{{wheel}}")) filled += line;
      text.remove_prefix(line.size());
    }
    const bool c = language_ == "c";
    const std::map<std::string_view, std::string_view> values = {{"{{wheel}}", ""},
                                                                 {"{{plain}}", ""},
                                                                 {"{{name}}", name_},
                                                                 {"{{version}}", PLUGCHECK_VERSION},
                                                                 {"{{language}}", c ? "C" : "CXX"},
                                                                 {"{{extension}}", c ? "c" : "cpp"}};
    for (const auto& [key, value] : values) filled = Replaced(std::move(filled), key, value);
    return filled;
  }

  std::string name_;
  std::string language_ = "c++";
  std::string directory_;
  bool wheel_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeNewCommand() { return std::make_unique<NewCommand>(); }

}  // namespace plugcheck
