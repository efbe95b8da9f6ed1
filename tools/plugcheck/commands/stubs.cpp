#include <algorithm>
#include <set>

#include "plugcheck/commands/commands.hpp"
#include "plugcheck/plugins/rules/rules.hpp"
#include "plugcheck/plugins/stub.hpp"
#include "plugcheck/support/failure.hpp"
#include "plugcheck/support/files.hpp"
#include "plugcheck/support/paths.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck {
namespace {

const Rule kStaleStubRule("stale-stub", Severity::kError, R"(
A .pyi file is missing, or does not match its manifest.
A type checker would judge calls by an old signature. Run the command without `--check`, and remove a stub
that has no plugin.

a.toml:
$ plugcheck stubs --check .)");

// As it was written, though git or an editor may since have added a BOM or changed the line ends.
std::string AsWritten(std::string text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  std::erase(text, '\r');
  return text;
}

std::set<std::string> ListStubs(const std::string& directory) {
  std::error_code error;
  std::set<std::string> stubs;
  for (const std::string& name : NamesIn(directory, error)) {
    if (name.ends_with(".pyi")) stubs.insert(name);
  }
  if (error && error != std::errc::no_such_file_or_directory)
    throw Failure("cannot list " + directory + ": " + error.message());
  return stubs;
}

class StubsCommand final : public Command {
 public:
  void Declare(Options& options) override {
    options.push_back(PathOption(
        {.name = "DIR", .target = &directories_, .help = "Directories of manifests", .required = true}));
    options.push_back(PathOption(
        {"--output", &output_, "The package that mounts the plugins (default: the first DIR)", "DIR"}));
    options.push_back({"--check", &check_, "Write nothing; fail if a stub is missing or out of date"});
    reporter_.Declare(options);
  }

  int Run() override {
    const PluginSet set(directories_, {}, reporter_.Configure(directories_.front()));
    set.RequireManifests();
    if (output_.empty()) {
      const std::string& first = directories_.front();
      output_ = IsFolder(first) ? std::string_view(first) : FolderOf(first).empty() ? "." : FolderOf(first);
    }
    std::set<std::string> existing = ListStubs(output_);
    std::size_t count = 0;
    for (const Plugin* plugin : set.plugins()) {
      existing.erase(plugin->name() + ".pyi");
      if (!set.IsNamed(*plugin)) continue;
      ++count;
      if (IsReadable(set, *plugin)) Compare(set, *plugin);
    }
    for (const std::string& name : existing) ReportIfLeftOver(JoinPath(output_, name));
    const std::string wrote = "Wrote " + Count(changed_.size(), "stub") + " to " + output_ + ".\n";
    return reporter_.Finish({.checked = Count(count, "plugin"), .text = changed_.empty() ? "" : wrote},
                            changed_);
  }

 private:
  bool IsReadable(const PluginSet& set, const Plugin& plugin) {
    for (const auto& diagnostic : plugin.diagnostics) reporter_.Add(FindingOf(set, plugin, diagnostic));
    return std::ranges::all_of(plugin.diagnostics, [](const auto& diagnostic) {
      return diagnostic.kind == lazyplug::manifest::Diagnostic::Kind::kUnknownKey;
    });
  }

  void Compare(const PluginSet& set, const Plugin& plugin) {
    const std::string path = JoinPath(output_, plugin.name() + ".pyi");
    const std::string wanted = RenderStub(plugin.manifest);
    const std::optional<std::string> old = ReadIfPresent(path);
    const std::string found = AsWritten(old.value_or(""));
    if (found == wanted) return;
    if (!found.empty() && !found.starts_with(kStubMark)) {
      throw Failure(path + " was not written by plugcheck; remove it, or choose another --output");
    }
    if (!check_) return changed_.push_back({path, SavedLike(old, wanted), old});
    reporter_.Add({kStaleStubRule, path + (old ? " does not match the manifest" : " is missing"),
                   set.Locate(plugin, plugin.manifest.name_position), "run this command without --check"});
  }

  void ReportIfLeftOver(const std::string& path) {
    if (!IsFile(path) || !AsWritten(ReadFile(path)).starts_with(kStubMark)) return;
    reporter_.Add({.rule = kStaleStubRule,
                   .message = "there is no manifest for this stub",
                   .location = Location{path},
                   .help = "remove it, or name the directory of its manifest too",
                   .severity = check_ ? Severity::kError : Severity::kWarning});
  }

  std::vector<std::string> directories_;
  std::string output_;
  bool check_ = false;
  Reporter reporter_;
  std::vector<FileChange> changed_;
};

}  // namespace

std::unique_ptr<Command> MakeStubsCommand() { return std::make_unique<StubsCommand>(); }

}  // namespace plugcheck
