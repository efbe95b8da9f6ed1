#include "plugcheck/python/package/layout.hpp"

#include <algorithm>
#include <string_view>

#include "plugcheck/python/package/directory.hpp"
#include "plugcheck/python/syntax/import_statements.hpp"
#include "plugcheck/support/failure.hpp"
#include "plugcheck/support/files.hpp"
#include "plugcheck/support/paths.hpp"

namespace plugcheck::python {
namespace {

constexpr std::size_t kSampledFiles = 32;
constexpr int kSampledDepth = 4;
constexpr std::string_view kProjectFiles[] = {"pyproject.toml", "setup.py", "setup.cfg"};
constexpr std::string_view kNotShipped[] = {"benchmarks", "build",   "conftest", "doc",  "docs",  "examples",
                                            "noxfile",    "scripts", "setup",    "test", "tests", "venv"};

bool IsPackage(const std::string& directory) { return IsFile(JoinPath(directory, "__init__.py")); }

std::string Above(const std::string& path) { return NormalPath(JoinPath(path, "..")); }

std::string Spelled(const std::string& directory) { return directory == "." ? "" : directory; }

// A module or package, under the packages that enclose it.
Placement Place(const std::string& path, std::string name) {
  std::string root = Above(path);
  for (; IsPackage(root) && IsIdentifier(NameOnDisk(root)); root = Above(root))
    name.insert(0, NameOnDisk(root) + ".");
  return {Spelled(root), name};
}

void SampleSources(const std::string& directory, int depth, std::vector<std::string>& files) {
  const Listing listing = ListDirectory(directory);
  if (!listing.error.empty()) files.push_back(directory);  // it may hold source
  for (const auto& [name, candidates] : listing) {
    if (files.size() >= kSampledFiles) return;
    if (candidates.source) files.push_back(JoinPath(directory, name + ".py"));
    if (candidates.folder && !candidates.linked && depth > 1 && IsIdentifier(name)) {
      SampleSources(JoinPath(directory, name), depth - 1, files);
    }
  }
}

std::vector<std::string> SampleSources(const std::string& directory) {
  std::vector<std::string> files;
  SampleSources(directory, kSampledDepth, files);
  return files;
}

// A folder without __init__.py is a namespace package or a root. The imports in its files tell which.
bool IsNamespacePackage(const std::string& directory, const std::vector<std::string>& files) {
  const std::string own_name = NameOnDisk(directory);
  if (!IsIdentifier(own_name) || own_name == "src") return false;
  const Listing children = ListDirectory(directory);
  int votes = 0;
  const auto vote = [&](std::string_view top) {
    votes += children.contains(top) ? -1 : top == own_name ? 1 : 0;
  };
  for (const std::string& file : files) {
    try {
      const Tree tree = Tree::Parse(ReadFile(file, kMaxSourceBytes));
      for (const ImportStatement& statement : FindImportStatements(tree)) {
        const Node& first = *statement.node->first();
        if (first.level == 0) vote(tree.Text(*(first.is(NodeKind::kAlias) ? *first.first() : first).first()));
      }
    } catch (const Failure&) {
      continue;  // it gets a finding later
    }
  }
  return votes >= 0;
}

// What a folder on sys.path offers. At the top of a project, packages hide the scripts beside them.
std::vector<Placement> PlaceChildren(const std::string& root, bool is_project) {
  std::vector<Placement> packages;
  std::vector<Placement> others;
  for (const auto& [name, candidates] : ListDirectory(root)) {
    if (!IsIdentifier(name) || (is_project && std::ranges::count(kNotShipped, name) != 0)) continue;
    const std::string path = JoinPath(root, name);
    if (candidates.folder && (IsPackage(path) || !ListDirectory(path).error.empty())) {
      packages.push_back({Spelled(root), name});
    } else if (candidates.source || (candidates.folder && !SampleSources(path).empty())) {
      others.push_back({Spelled(root), name});
    }
  }
  if (!is_project || packages.empty()) packages.insert(packages.end(), others.begin(), others.end());
  return packages;
}

}  // namespace

std::vector<Placement> FindPlacements(const std::string& path) {
  std::string place = NormalPath(path);
  if (IsFile(place)) {
    const std::string file = NameOnDisk(place);
    if (!file.ends_with(".py") || file == ".py") return {};
    if (file != "__init__.py") return {Place(place, file.substr(0, file.rfind('.')))};
    place = Above(place);
  }
  if (IsPackage(place)) return {Place(place, NameOnDisk(place))};
  if (const std::string src = NormalPath(JoinPath(place, "src"));
      !IsPackage(src) && !SampleSources(src).empty())
    return PlaceChildren(src, false);
  if (std::ranges::any_of(kProjectFiles,
                          [&](std::string_view file) { return IsFile(JoinPath(place, file)); })) {
    return PlaceChildren(place, true);
  }
  const std::vector<std::string> files = SampleSources(place);
  if (files.empty()) return {};
  if (IsPackage(JoinPath(place, "..")) || IsNamespacePackage(place, files))
    return {Place(place, NameOnDisk(place))};
  return PlaceChildren(place, false);
}

}  // namespace plugcheck::python
