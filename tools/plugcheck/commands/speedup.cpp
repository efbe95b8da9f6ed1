#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "plugcheck/commands/commands.hpp"
#include "plugcheck/native/program_file.hpp"
#include "plugcheck/native/speedup/speedup.hpp"
#include "plugcheck/python/rewrite/edits.hpp"
#include "plugcheck/python/speedup/engine.hpp"
#include "plugcheck/report/json.hpp"
#include "plugcheck/report/reporter.hpp"
#include "plugcheck/support/escape.hpp"
#include "plugcheck/support/failure.hpp"
#include "plugcheck/support/files.hpp"
#include "plugcheck/support/terminal.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck {
namespace speedup {
namespace {

namespace fs = std::filesystem;

// The checks are in python/speedup/plugcheck_speedup/findings.py, and in native/speedup.
const Rule kStillLoadedRule("still-loaded", Severity::kWarning, R"(
Something dear still loads, although the use does not need it.
`speedup` could not put these imports off, or doubts that it is safe. The finding has the reason and the price.
Change the lines, or take a doubted edit with `--accept`. For a native program, it is a library that cannot wait.

slow.py: import time; time.sleep(0.1)
p/__init__.py: import slow
$ plugcheck speedup p --use "import p")");

const Rule kDroppedEditRule("dropped-edit", Severity::kWarning, R"(
An edit would have saved time, but the package behaved differently with it.
`speedup` left it out, and kept the others. The finding says what went wrong. For a native program, the edit
was to put a library off.

p/__init__.py: from p.a import A
p/a.py: import time; time.sleep(0.1); A = 1
$ plugcheck speedup p --use 'import p, sys; print("p.a" in sys.modules)')");

const Rule kChangedIntrospectionRule("changed-introspection", Severity::kNote, R"(
Tools that look into a module will see less of it after `speedup`'s patch.
If an annotation names something that is no longer imported, type checkers still understand it, but
`typing.get_type_hints` raises a `NameError`. If a class has moved, `doctest` and `inspect.getsource` do not find
it in its old file. If you or your users rely on that, undo the file's edit.

slow.py: import time; time.sleep(0.1); Table = dict
p/__init__.py: from slow import Table
p/__init__.py: def show(table: Table): print(table)
$ plugcheck speedup p --use "import p")");

std::string Decimal(double number) {
  char text[32];
  std::snprintf(text, sizeof text, "%.*f", number < 20 ? 1 : 0, number);
  return text;
}

// A smaller difference is noise.
bool Gains(double before, double after) { return after > 0 && before / after >= 1.05; }

std::string DescribeResult(const native::Result& result) {
  const std::string wrote = "Wrote " + Printable(result.program);
  if (result.deferred.empty()) return wrote + ", but there is nothing to gain: no library can wait.\n";
  const std::string text =
      wrote + ", which puts off " + Count(result.deferred.size(), "library", "libraries");
  const std::size_t idle =
      std::ranges::count_if(result.uses, [](const auto& use) { return !Gains(use.before.ms, use.after.ms); });
  if (idle == 0) return text + ".\n";
  if (idle == result.uses.size()) return text + ", but it measured no faster: keep using the original.\n";
  return text + ", but it measured no faster in " + std::to_string(idle) + " of " +
         Count(result.uses.size(), "use") + ".\n";
}

std::string DescribeUse(const Json& use, const char* noun, const char* plural) {
  const double before = use.at("before").at("ms");
  const double after = use.at("after").at("ms");
  const auto side = [&](const char* when) {
    return Decimal(use.at(when).at("ms")) + " ms, " + Count(use.at(when).at("loaded"), noun, plural);
  };
  const std::string heading = use.at("use");
  std::string text =
      (heading.empty() ? "(nothing)" : Printable(heading)) + "\n  before: " + side("before") + "\n";
  if (use.at("after") == use.at("before")) return text;
  return text + "  after:  " + side("after") +
         (Gains(before, after) ? " (" + Decimal(before / after) + " times sooner)" : "") + "\n";
}

class SpeedupCommand : public Command {
 public:
  void Declare(Options& options) override {
    options.push_back({.name = "PACKAGE_DIR",
                       .target = &folder_,
                       .help = "The folder with the package's __init__.py, or a native program",
                       .required = true});
    options.push_back({"--use", &uses_,
                       "Python code, or the program's arguments, that should start sooner; may repeat",
                       "CODE", true});
    options.push_back(
        {"--output", &output_, "For a program: the folder to write its quicker twin to", "DIR"});
    options.push_back({"--setup", &setup_, "Python code to run before each use, untimed", "CODE"});
    options.push_back({"--test", &test_, "A shell command that must still pass", "COMMAND"});
    options.push_back({"--python", &python_, "The interpreter that has the package's dependencies", "EXE"});
    options.push_back(
        {"--accept", &accepted_, "Take the doubted edits in or of this module; may repeat", "MODULE"});
    options.push_back({"--timeout", &seconds_, "The longest that a use or an import may take", "SECONDS"});
    options.push_back({"--write", &write_, "Change the files, all or none"});
    reporter_.Declare(options);
  }

  int Run() override {
    std::error_code error;
    if (!(seconds_ >= 1 && seconds_ <= 1e6)) throw Failure("--timeout must be from 1 to 1000000 seconds");
    if (!output_.empty()) return RunOnProgram();
    if (const std::string path = SearchPath(folder_);
        fs::is_regular_file(path, error) && ::access(path.c_str(), X_OK) == 0 && !folder_.ends_with(".py"))
      throw Failure(folder_ + " is a program; add --output DIR, the folder for its quicker twin");
    if (!fs::is_directory(folder_, error))
      throw Failure(folder_ + " is not a folder; give the path of the package's source, such as src/mylib");
    if (!fs::is_regular_file(fs::path(folder_) / "__init__.py", error))
      throw Failure(folder_ + " has no __init__.py; name the package's own folder, such as src/mylib");
    reporter_.Configure(folder_);
    const Json job = {{"folder", folder_},      {"uses", uses_},       {"setup", setup_},
                      {"test", test_},          {"accept", accepted_}, {"timeout", seconds_.value_or(0)},
                      {"engine", EngineFiles()}};
    const Json result = Json::parse(RunEngine(python_, Dump(job) + "\n"), nullptr, false);
    if (!result.is_object())
      throw Failure(python_ + " gave no answer; --python must name CPython 3.10 or later");
    if (result.contains("refusal")) throw Failure(result.at("refusal").get<std::string>());
    for (const Json& file : result.at("files")) AddFile(file);
    for (const Json& finding : result.at("findings")) AddFinding(finding);
    return Conclude(result.at("uses"));
  }

 private:
  int RunOnProgram() {
    std::error_code error;
    if (fs::is_directory(folder_, error))
      throw Failure(folder_ + " is a folder, and --output is for a program; a Python package takes --write");
    if (!setup_.empty() || !test_.empty() || !accepted_.empty())
      throw Failure("--setup, --test and --accept are for a Python package; give a program more of --use");
    reporter_.Configure(".");
    const native::Result result = native::SpeedUp({folder_, uses_, output_, seconds_.value_or(0)});
    for (const native::Result::EagerLibrary& library : result.eager) AddFinding(library);
    const Json uses = ArrayOf(result.uses, [](const native::Result::MeasuredUse& use) {
      const auto side = [](const native::Result::Side& each) {
        return Json{{"ms", each.ms}, {"loaded", each.loaded}};
      };
      return Json{{"use", use.text}, {"before", side(use.before)}, {"after", side(use.after)}};
    });
    Summary summary;
    for (const Json& use : uses) summary.text += DescribeUse(use, "library", "libraries");
    summary.text += DescribeResult(result);
    summary.json_fields = [&](Json& json) {
      json["uses"] = uses;
      json["written"] = true;
      json["deferred"] = result.deferred;
    };
    return reporter_.Finish(summary);
  }

  void AddFinding(const native::Result::EagerLibrary& library) {
    Finding finding{library.failed_a_trial ? kDroppedEditRule : kStillLoadedRule,
                    library.name + " stays eager: " + library.reason,
                    {library.path},
                    "its cost is unknown, for it does not load by itself",
                    library.chain};
    if (library.ms) {
      finding.help = "it costs about " + (*library.ms < 0.1 ? "0.1" : Decimal(*library.ms)) + " ms";
      finding.json_fields = [ms = *library.ms](Json& json) { json["ms"] = ms; };
      if (*library.ms < 1 && !library.failed_a_trial) finding.severity = Severity::kNote;
    }
    reporter_.Add(std::move(finding));
  }

  std::string PathOf(const std::string& relative) const {
    return (fs::path(folder_) / relative).lexically_normal();
  }

  void AddFile(const Json& file) {
    const std::string path = PathOf(file.at("path"));
    std::vector<lazify::Edit> edits;
    for (const Json& edit : file.at("edits")) edits.push_back({edit.at(0), edit.at(1), edit.at(2)});
    if (edits.empty()) return;
    FileChange change{path, "", ReadIfPresent(path)};
    python::Source source;
    const bool is_as_read = change.old
                                ? !python::DecodeSource(*change.old, source) && file.at("old") == source.text
                                : file.at("old").is_null();
    if (!is_as_read) throw Failure("cannot edit " + path + ": " + kChangedMeanwhile);
    const auto bytes = lazify::ApplyEdits(change.old.value_or(""), source, edits);
    if (!bytes) throw Failure(path + ": its encoding cannot hold the edit; convert the file to UTF-8");
    change.bytes = *bytes;
    const std::string diff = lazify::UnifiedDiff(path, source, edits);
    diff_ += change.old ? diff : "--- /dev/null" + diff.substr(diff.find("\n+++ "));
    files_.push_back(std::move(change));
  }

  void AddFinding(const Json& found) {
    const Rule* rule = &kStillLoadedRule;
    for (const Rule* other : {&kDroppedEditRule, &kChangedIntrospectionRule}) {
      if (found.at("rule") == std::string((*other)->name)) rule = other;
    }
    std::vector<Step> steps;
    for (const Json& step : found.at("steps"))
      steps.push_back({{PathOf(step.at(0)), step.at(1)}, step.at(2)});
    Finding finding{*rule, found.at("message"), steps.at(0).location, found.at("help")};
    if (!steps.front().message.empty()) finding.steps = std::move(steps);
    if (const Json& ms = found.at("ms"); ms.is_number()) {
      finding.help.insert(0, "it costs about " + Decimal(ms) + " ms\n");
      finding.json_fields = [ms](Json& json) { json["ms"] = ms; };
    }
    reporter_.Add(std::move(finding));
  }

  int Conclude(const Json& uses) {
    const bool is_text = reporter_.format() == "text";
    const bool writes = reporter_.Settle() == kExitClean && write_ && !files_.empty();
    Summary summary;
    for (const Json& use : uses) summary.text += DescribeUse(use, "module", "modules");
    summary.json_fields = [&](Json& json) {
      json["uses"] = uses;
      json["written"] = writes;
      json["diff"] = diff_;
    };
    if (is_text && !diff_.empty()) Print(diff_ + "\n");
    const int status = reporter_.Finish(summary, writes ? files_ : std::vector<FileChange>());
    if (!is_text) return status;
    const std::string count = Count(files_.size(), "file");
    Print(files_.empty() ? "Nothing to gain: no safe edit makes this start much sooner.\n"
          : writes       ? "Wrote " + count + ".\n"
          : write_       ? "Nothing written, because of the errors.\n"
                         : "Nothing written: add --write to change " + count + ".\n");
    return status;
  }

  std::string folder_;
  std::vector<std::string> uses_;
  std::string output_;
  std::string setup_;
  std::string test_;
  std::string python_ = "python3";
  std::vector<std::string> accepted_;
  std::optional<double> seconds_ = 90;
  bool write_ = false;
  Reporter reporter_;
  std::vector<FileChange> files_;
  std::string diff_;
};

}  // namespace
}  // namespace speedup

std::unique_ptr<Command> MakeSpeedupCommand() { return std::make_unique<speedup::SpeedupCommand>(); }

}  // namespace plugcheck
