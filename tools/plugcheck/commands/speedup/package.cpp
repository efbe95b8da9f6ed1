#include "plugcheck/commands/speedup/speedup.hpp"
#include "plugcheck/python/rewrite/edits.hpp"
#include "plugcheck/python/speedup/engine.hpp"
#include "plugcheck/support/failure.hpp"
#include "plugcheck/support/files.hpp"
#include "plugcheck/support/paths.hpp"
#include "plugcheck/support/terminal.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck::speedup {
namespace {

class PackageRun {
 public:
  PackageRun(const PackageRequest& request, Reporter& reporter) : request_(request), reporter_(reporter) {}

  int Run() {
    const Json job = {{"folder", request_.folder},   {"uses", request_.uses},
                      {"setup", request_.setup},     {"test", request_.test},
                      {"accept", request_.accepted}, {"timeout", request_.limit_seconds},
                      {"engine", EngineFiles()}};
    const Json result = Json::parse(RunEngine(request_.python, Dump(job) + "\n"), nullptr, false);
    if (!result.is_object())
      throw Failure(request_.python + " gave no answer; --python must name CPython 3.10 or later");
    if (result.contains("refusal")) throw Failure(result.at("refusal").get<std::string>());
    for (const Json& file : result.at("files")) AddFile(file);
    for (const Json& finding : result.at("findings")) AddFinding(finding);
    return Conclude(result.at("uses"));
  }

 private:
  std::string PathOf(const std::string& relative) const {
    return NormalPath(JoinPath(request_.folder, relative));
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
    const bool writes = reporter_.Settle() == kExitClean && request_.write && !files_.empty();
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
    Print(files_.empty()   ? "Nothing to gain: no safe edit makes this start much sooner.\n"
          : writes         ? "Wrote " + count + ".\n"
          : request_.write ? "Nothing written, because of the errors.\n"
                           : "Nothing written: add --write to change " + count + ".\n");
    return status;
  }

  const PackageRequest& request_;
  Reporter& reporter_;
  std::vector<FileChange> files_;
  std::string diff_;
};

}  // namespace

int SpeedUpPackage(const PackageRequest& request, Reporter& reporter) {
  const std::string& folder = request.folder;
  if (!IsFolder(folder))
    throw Failure(folder + " is not a folder; give the path of the package's source, such as src/mylib");
  if (!IsFile(JoinPath(folder, "__init__.py")))
    throw Failure(folder + " has no __init__.py; name the package's own folder, such as src/mylib");
  reporter.Configure(folder);
  return PackageRun(request, reporter).Run();
}

}  // namespace plugcheck::speedup
