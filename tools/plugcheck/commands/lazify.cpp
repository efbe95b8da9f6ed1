#include <algorithm>

#include "plugcheck/commands/commands.hpp"
#include "plugcheck/python/package/layout.hpp"
#include "plugcheck/python/package/module_names.hpp"
#include "plugcheck/python/rewrite/summary.hpp"
#include "plugcheck/python/settings.hpp"
#include "plugcheck/python/syntax/import_statements.hpp"
#include "plugcheck/report/json.hpp"
#include "plugcheck/report/reporter.hpp"
#include "plugcheck/support/failure.hpp"
#include "plugcheck/support/files.hpp"
#include "plugcheck/support/paths.hpp"
#include "plugcheck/support/terminal.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck {
namespace lazify {
namespace {

// Namespace folders above a package show only in its absolute imports: `from acme.tools.core import f`.
python::Placement UnderNamespace(const python::Placement& place, const Tree& tree) {
  std::string name = place.name;
  std::string root = place.root.empty() ? "." : place.root;
  const std::string real = ResolvedPath(root);
  for (std::string_view folder = real; !FileName(folder).empty(); folder = FolderOf(folder)) {
    name.insert(0, std::string(FileName(folder)) + ".");
    root = JoinPath(root, "..");
    for (const python::ImportStatement& import : python::FindImportStatements(tree)) {
      const Node& source = *import.node->first();
      if (source.is(NodeKind::kDottedName) && source.level == 0 && IsWithin(tree.DottedName(source), name) &&
          TopOf(name) != TopOf(place.name)) {
        return {NormalPath(root), name};
      }
    }
  }
  return place;
}

python::Placement Locate(const std::string& given) {
  const std::string file = IsFolder(given) ? JoinPath(given, "__init__.py") : given;
  if (file != given && !Exists(file))
    throw Failure(given + " has no __init__.py; name the package itself, such as src/mylib");
  const Tree tree = Tree::Parse(ReadFile(file, python::kMaxSourceBytes));
  if (FileName(file) != "__init__.py")
    throw Failure(given + " is not an __init__.py; in other modules, use lazyplug.lazy_import");
  if (const auto& fault = tree.error()) {
    throw Failure(file + ":" + std::to_string(tree.LineOf(fault->offset)) + ": " + fault->message +
                  "; only a file that parses can be rewritten");
  }
  return UnderNamespace(python::FindPlacements(file).at(0), tree);
}

class LazifyCommand : public Command {
 public:
  void Declare(Options& options) override {
    options.push_back(PathOption({.name = "INIT_PY",
                                  .target = &paths_,
                                  .help = "The __init__.py files to rewrite, or their folders",
                                  .required = true}));
    options.push_back({"--write", &write_, "Change the files, all or none, if nothing would break"});
    options.push_back(
        {"--force", &force_, "Report what would break as warnings, so that --write goes ahead"});
    options.push_back({"--keep", &keep_, "Leave the imports of this module eager; may repeat", "MODULE"});
    options.push_back({"--heavy", &heavy_, "Say which names still load this module; may repeat", "MODULE"});
    settings_.Declare(options);
    reporter_.Declare(options);
  }

  int Run() override {
    PlanOptions wanted{.packages = {}, .keep = keep_};
    std::set<std::string> tops;
    for (const std::string& path : paths_) {
      const python::Placement place = Locate(path);
      wanted.packages.insert(place.name);
      tops.insert(NormalPath(JoinPath(place.root, TopOf(place.name))));
    }
    const Config& config = reporter_.Configure(paths_.front());
    python::PackageOptions options = settings_.ForPackage(config);
    const Package before({tops.begin(), tops.end()}, options);
    const std::vector<Rewrite> rewrites = RewriteAll(before, wanted);

    std::vector<FileChange> files;
    for (const Rewrite& rewrite : rewrites) {
      if (rewrite.edits.empty()) continue;
      files.push_back(rewrite.change);
      options.overlay[rewrite.module().path] = rewrite.change.bytes;
    }
    const Package after({tops.begin(), tops.end()}, options);
    Impact impact = FindImpact(before, after, rewrites, heavy_, settings_.ForSimulator(config));
    for (Finding& finding : impact.findings) {
      if (force_) finding.severity = Severity::kWarning;
      reporter_.Add(std::move(finding));
    }
    return Conclude(rewrites, impact, files);
  }

 private:
  std::vector<Rewrite> RewriteAll(const Package& package, const PlanOptions& wanted) const {
    std::vector<Rewrite> rewrites;
    std::set<std::string> kept;
    for (const std::string& name : wanted.packages) {
      const Module* module = package.Find(name);
      if (module == nullptr || module->tree() == nullptr || module->tree()->error())
        throw Failure("cannot read the source of package " + Quoted(name));
      rewrites.push_back(MakeRewrite(MakePlan(package, *module, wanted, kept)));
    }
    for (const std::string& keep : keep_) {
      if (kept.contains(keep)) continue;
      throw Failure("--keep " + keep +
                    " matches no top-level import of these files; name a module that one of "
                    "them imports, or add an import of it");
    }
    return rewrites;
  }

  int Conclude(const std::vector<Rewrite>& rewrites, const Impact& impact,
               const std::vector<FileChange>& files) {
    const bool is_text = reporter_.format() == "text";
    const bool is_safe = reporter_.Settle() == kExitClean;
    const bool writes = write_ && is_safe && !files.empty();
    Summary summary{.checked = Count(impact.entries, "module")};
    for (std::size_t i = 0; i < rewrites.size(); ++i) {
      if (is_text) Print(rewrites[i].diff + (rewrites[i].diff.empty() ? "" : "\n"));
      summary.text += Describe(rewrites[i], impact.savings[i]);
    }
    if (!impact.newly_failing.empty())
      summary.text += Count(impact.newly_failing.size(), "module") + " would newly fail if imported first.\n";
    summary.json_fields = [&](Json& json) {
      json["written"] = writes;
      json["newly_failing"] = impact.newly_failing;
      json["files"] = Json::array();
      for (std::size_t i = 0; i < rewrites.size(); ++i)
        json["files"].push_back(ToJson(rewrites[i], impact.savings[i]));
    };

    const int status = reporter_.Finish(summary, writes ? files : std::vector<FileChange>());
    if (is_text && !files.empty()) {
      Print(writes
                ? "Wrote " + Count(files.size(), "file") + ". The package now needs lazyplug at run time.\n"
            : is_safe ? "Nothing written: add --write.\n"
                      : "Nothing written: deal with the errors, or accept them with --write --force.\n");
    }
    return status;
  }

  std::vector<std::string> paths_;
  std::vector<std::string> keep_;
  std::vector<std::string> heavy_;
  python::Settings settings_;
  bool write_ = false;
  bool force_ = false;
  Reporter reporter_;
};

}  // namespace
}  // namespace lazify

std::unique_ptr<Command> MakeLazifyCommand() { return std::make_unique<lazify::LazifyCommand>(); }

}  // namespace plugcheck
