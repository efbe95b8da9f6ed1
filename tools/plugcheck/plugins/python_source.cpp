#include "plugcheck/plugins/python_source.hpp"

#include <algorithm>
#include <set>

#include "plugcheck/python/package/module_names.hpp"
#include "plugcheck/python/package/written_imports.hpp"
#include "plugcheck/python/syntax/bindings.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck {
namespace {

using python::Node;
using python::NodeKind;
using python::Tree;

constexpr int kMaxAliases = 32;

// Whether the node reaches the module's variables in another way than by their names.
bool ReachesGlobals(const Tree& tree, const Node& node) {
  if (node.is(NodeKind::kSubscript)) return tree.Text(*node.last()) == "__name__";  // sys.modules
  if (!node.is(NodeKind::kCall)) return false;
  const Node& callee = *node.first();
  const std::string_view name = tree.Text(callee.is(NodeKind::kAttribute) ? *callee.last() : callee);
  if (name == "globals" || name == "exec") return true;
  if (name == "vars" || name == "locals") return callee.next() == nullptr;
  if (name == "Context" || name == "getLogger") return false;
  for (const Node& argument : node.children(1)) {
    if (tree.Text(argument.is(NodeKind::kKeyword) ? *argument.last() : argument) == "__name__") return true;
  }
  return false;
}

// The tree has no node for the `/` of a parameter list. Only it, commas, stars and comments lie between two.
bool HasSlash(std::string_view between) {
  while (!between.empty()) {
    const std::string_view line = TakeLine(between);
    if (line.find('/') < line.find('#')) return true;
  }
  return false;
}

std::vector<PythonParameter> ParametersOf(const Tree& tree, const Node& list) {
  using enum PythonParameter::Kind;
  std::vector<PythonParameter> parameters;
  for (const Node& node : list.children()) {
    parameters.push_back({tree.Text(*node.first()),
                          node.op == python::TokenKind::kStar         ? kMorePositional
                          : node.op == python::TokenKind::kDoubleStar ? kMoreKeywords
                          : node.has(Node::kKeywordOnly)              ? kKeywordOnly
                                                                      : kOrdinary,
                          !node.last()->is(NodeKind::kEmpty)});
    const std::uint32_t next = node.next() == nullptr ? list.end : node.next()->begin;
    if (HasSlash(std::string_view(tree.source().text).substr(node.end, next - node.end))) {
      for (PythonParameter& each : parameters) each.kind = kPositionalOnly;
    }
  }
  return parameters;
}

bool IsLiteral(const Node& value) {
  using enum NodeKind;
  static const std::set kLiterals = {kNumber, kConstant, kString, kTuple, kList, kSet, kDict};
  return kLiterals.contains(value.kind);
}

bool MentionsImportMachinery(const Tree& tree) {
  return std::ranges::any_of(tree.root().subtree(), [&](const Node& node) {
    const std::string_view text = tree.Text(node);
    return text == "__path__" || text == "sys.meta_path" || text == "sys.modules";
  });
}

}  // namespace

bool PythonSource::MayHookImports(const python::Module& module) {
  const auto [found, is_new] = hooks_imports_.try_emplace(&module);
  if (!is_new || module.kind == python::Module::Kind::kNamespace) return found->second;
  const auto hooks = [&](const python::WrittenImport& import) {
    const bool runs = import.timing == python::Timing::kAtImport && import.module != nullptr &&
                      IsWithin(import.name, module.name);
    return runs && import.module->tree() != nullptr && MentionsImportMachinery(*import.module->tree());
  };
  const Tree* tree = module.tree();
  return found->second = tree == nullptr || MentionsImportMachinery(*tree) ||
                         std::ranges::any_of(FindWrittenImports(package_, module, *tree), hooks);
}

const PythonSource::Globals& PythonSource::GlobalsOf(const Tree& tree) {
  const auto [found, is_new] = globals_.try_emplace(&tree);
  Globals& globals = found->second;
  if (!is_new) return globals;
  for (const Node& statement : tree.root().children()) {
    for (const python::Binding& binding : FindBindings(tree, statement))
      globals.definitions[binding.name].push_back({&statement, binding.node});
  }
  for (const Node& node : tree.root().subtree()) {
    globals.computed |= ReachesGlobals(tree, node);
    // A function may run at any time, so its `global` stands for a definition that is never known.
    for (const Node& name : node.is(NodeKind::kGlobal) ? node.children() : Node::Range{})
      globals.definitions[tree.Text(name)].push_back({&node, &name});
  }
  return globals;
}

PythonAttribute PythonSource::Find(const python::Module& module, std::string_view name) {
  return Find(module, name, UINT32_MAX, 0);
}

PythonAttribute PythonSource::Find(const python::Module& module, std::string_view name, std::uint32_t before,
                                   int steps) {
  using enum NodeKind;
  using Kind = PythonAttribute::Kind;
  if (module.kind == python::Module::Kind::kNamespace) return {Kind::kMissing, {module.path}};
  const Tree* tree = module.tree();
  if (tree == nullptr || tree->error() || steps == kMaxAliases) return {};
  const Globals& globals = GlobalsOf(*tree);
  if (globals.computed) return {};

  const Definition* last = nullptr;
  for (const std::string_view key : {name, std::string_view("*")}) {
    const auto found = globals.definitions.find(key);
    if (found == globals.definitions.end()) continue;
    if (found->second.back().statement->is(kGlobal)) return {};
    for (const Definition& each : found->second) {
      if (each.statement->begin < before && (last == nullptr || last->node->begin < each.node->begin))
        last = &each;
    }
  }
  if (last == nullptr || last->statement->is(kDelete)) {
    const bool may_be_builtin = before != UINT32_MAX;
    if (may_be_builtin || globals.definitions.contains("__getattr__") || MayHookImports(module)) return {};
    return {Kind::kMissing, {module.path}};
  }

  const Node& statement = *last->statement;
  const Location location = module.LocationOf(last->node->begin);
  if (statement.is(kFunction) && statement.first()->first() == nullptr)
    return {Kind::kFunction, location, ParametersOf(*tree, statement.child(3))};
  if (statement.is(kImportFrom) && last->node->is(kAlias)) {
    const Node& from = *statement.first();
    const auto source = python::AbsoluteName(module.package(), from.level, tree->DottedName(from));
    const std::string_view imported = tree->Text(*last->node->first());
    const python::Module* other = source ? package_.Find(*source) : nullptr;
    if (other == nullptr || package_.Find(*source + "." + std::string(imported)) != nullptr) return {};
    return Find(*other, imported, UINT32_MAX, steps + 1);
  }
  if (statement.is(kAssign) && statement.first() == last->node) {
    const Node& value = *statement.last();
    if (value.is(kName)) return Find(module, tree->Text(value), statement.begin, steps + 1);
    if (value.is(kLambda)) return {Kind::kFunction, location, ParametersOf(*tree, *value.first())};
    // `apply = None` may hold the place for what another module puts there.
    if (IsLiteral(value) && value.op != python::TokenKind::kNone) return {Kind::kNotCallable, location};
  }
  return {};
}

}  // namespace plugcheck
