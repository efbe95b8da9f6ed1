#include "plugcheck/plugins/python_source.hpp"

#include <algorithm>
#include <set>

#include "plugcheck/python/package/module_names.hpp"
#include "plugcheck/python/package/written_imports.hpp"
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

PythonAttribute FunctionAt(const Location& location, const Tree& tree, const Node& function) {
  const Node& parameters = function.is(NodeKind::kLambda) ? *function.first() : function.child(3);
  return {PythonAttribute::Kind::kFunction, location, ParametersOf(tree, parameters),
          function.has(Node::kDeferred)};
}

bool IsPlain(const Node& statement, NodeKind kind) {
  return statement.is(kind) && statement.first()->first() == nullptr;  // no decorator
}

// The name that a call gets first, unless the call is known to leave it as it is.
std::string_view HandedOver(const Tree& tree, const Node& node) {
  if (!node.is(NodeKind::kCall) || node.first() == node.last() || !node.child(1).is(NodeKind::kName))
    return {};
  const std::string_view callee = tree.Text(*node.first());
  return callee == "super" || callee == "issubclass" ? "" : tree.Text(node.child(1));
}

bool SetsConstructor(const Tree& tree, const Node& node) {
  if (!node.is(NodeKind::kAssign)) return false;
  const std::string_view target = tree.Text(*node.first());
  return target.ends_with(".__init__") || target.ends_with(".__new__");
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
  if (const auto found = globals_.find(&tree); found != globals_.end()) return found->second;
  Globals globals{PythonScope(tree, tree.root())};
  for (const Node& node : tree.root().subtree()) {
    globals.computed |= ReachesGlobals(tree, node);
    globals.sets_constructors |= SetsConstructor(tree, node);
    globals.handed_over.insert(HandedOver(tree, node));
    for (const Node& name : node.is(NodeKind::kGlobal) ? node.children() : Node::Range{})
      globals.rebound.insert(tree.Text(name));
  }
  return globals_.emplace(&tree, std::move(globals)).first->second;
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
  if (globals.computed || globals.rebound.contains(name)) return {};

  const PythonScope::Definition* last = globals.scope.Last(name, before);
  if (last == nullptr || last->statement->is(kDelete)) {
    const bool may_be_builtin = before != UINT32_MAX;
    const bool has_hook = globals.scope.Binds("__getattr__") || globals.rebound.contains("__getattr__");
    if (may_be_builtin || has_hook || MayHookImports(module)) return {};
    const Node* skipped = last == nullptr ? globals.scope.Skipped(name) : nullptr;
    if (skipped != nullptr) return {Kind::kNeverDefined, module.LocationOf(skipped->begin)};
    return {Kind::kMissing, {module.path}};
  }

  const Node& statement = *last->statement;
  const Location location = module.LocationOf(last->node->begin);
  if (IsPlain(statement, kFunction)) return FunctionAt(location, *tree, statement);
  if (IsPlain(statement, kClass) && !globals.sets_constructors && !globals.handed_over.contains(name)) {
    // It is unknown while it is read, which ends a cycle of bases.
    const auto [found, is_new] = classes_.try_emplace(&statement);
    if (is_new) found->second = ReadClass(module, statement, steps + 1);
    return found->second;
  }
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
    if (value.is(kLambda)) return FunctionAt(location, *tree, value);
    // `apply = None` may hold the place for what another module puts there.
    if (IsLiteral(value) && value.op != python::TokenKind::kNone) return {Kind::kNotCallable, location};
  }
  return {};
}

std::string PythonSource::ImportedName(const python::Module& module, const Node& value) {
  using enum NodeKind;
  const Tree& tree = *module.tree();
  std::string rest;
  const Node* root = &value;
  for (int i = 0; i < kMaxAliases && root->is(kAttribute); ++i, root = root->first())
    rest.insert(0, "." + std::string(tree.Text(*root->last())));
  const PythonScope::Definition* last = GlobalsOf(tree).scope.Last(tree.Text(*root), value.begin);
  if (last == nullptr || !last->node->is(kAlias)) return "";
  const Node& alias = *last->node;
  if (last->statement->is(kImport))
    return (alias.first() == alias.last() ? std::string(tree.Text(*root)) : tree.DottedName(*alias.first())) +
           rest;
  if (!last->statement->is(kImportFrom)) return "";
  const Node& from = *last->statement->first();
  const auto source = python::AbsoluteName(module.package(), from.level, tree.DottedName(from));
  return source ? *source + "." + tree.DottedName(*alias.first()) + rest : "";
}

PythonAttribute PythonSource::FindBase(const python::Module& module, const Node& base, int steps) {
  using enum NodeKind;
  const Tree& tree = *module.tree();
  const bool is_metaclass = base.is(kKeyword) && tree.Text(*base.first()) == "metaclass";
  const Node& value = is_metaclass ? *base.last() : base.is(kSubscript) ? *base.first() : base;
  const std::string imported = ImportedName(module, value);
  const bool adds_nothing =
      is_metaclass ? imported == "abc.ABCMeta"
                   : imported == "abc.ABC" || imported == "typing.Generic" ||
                         (tree.Text(value) == "object" && !GlobalsOf(tree).scope.Binds("object"));
  if (adds_nothing) return {PythonAttribute::Kind::kClass};
  if (is_metaclass) return {};
  if (value.is(kName)) return Find(module, tree.Text(value), value.begin, steps);
  const python::Module* other = imported.empty() ? nullptr : package_.Find(ParentOf(imported));
  return other == nullptr ? PythonAttribute() : Find(*other, tree.Text(*value.last()), UINT32_MAX, steps);
}

// Every base must be known, since any may bring a metaclass. `__new__` decides whether `__init__` runs at
// all.
PythonAttribute PythonSource::ReadClass(const python::Module& module, const Node& statement, int steps) {
  using Kind = PythonAttribute::Kind;
  const Tree& tree = *module.tree();
  const PythonScope scope(tree, *statement.last());
  if (scope.Binds("__init_subclass__") || scope.Binds("__class_getitem__")) return {};

  PythonAttribute inherited{Kind::kClass, module.LocationOf(statement.child(1).begin)};
  int candidates = 0;
  for (const Node& node : statement.child(3).children()) {
    PythonAttribute base = FindBase(module, node, steps);
    if (base.kind != Kind::kClass) return {};
    candidates += base.constructor.empty() ? 0 : 1;
    if (!base.constructor.empty() && inherited.constructor != "__new__") inherited = std::move(base);
  }
  const std::string_view name =
      scope.Binds("__new__") || inherited.constructor == "__new__" ? "__new__" : "__init__";
  const PythonScope::Definition* own = scope.Last(name);
  if (own == nullptr) return candidates <= 1 ? inherited : PythonAttribute();
  if (!IsPlain(*own->statement, NodeKind::kFunction)) return {};

  std::vector<PythonParameter> parameters = ParametersOf(tree, own->statement->child(3));
  using enum PythonParameter::Kind;
  if (!parameters.empty() && (parameters[0].kind == kOrdinary || parameters[0].kind == kPositionalOnly))
    parameters.erase(parameters.begin());  // self
  return {Kind::kClass, module.LocationOf(own->node->begin), std::move(parameters), false, name};
}

}  // namespace plugcheck
