#include "plugcheck/plugins/python_scope.hpp"

#include "plugcheck/python/syntax/bindings.hpp"
#include "plugcheck/python/syntax/import_statements.hpp"

namespace plugcheck {
namespace {

using python::Node;
using python::NodeKind;
using python::Tree;

bool HoldsAtImport(const Tree& tree, const Node& test) {
  if (test.is(NodeKind::kUnary) && test.op == python::TokenKind::kNot)
    return !RunsAtImport(tree, *test.first());
  if (!test.is(NodeKind::kBinary) || test.op != python::TokenKind::kNotEqual) return false;
  return tree.Text(*test.first()) == "__name__" && tree.StringValue(*test.last()) == "__main__";
}

}  // namespace

PythonScope::PythonScope(const Tree& tree, const Node& body) { Read(tree, body, nullptr); }

// `doubtful` is the statement around the code that may or may not run it, if there is one.
void PythonScope::Read(const Tree& tree, const Node& code, const Node* doubtful) {
  using enum NodeKind;
  if (code.is(kIf)) return ReadIf(tree, code, doubtful);
  const Node* statement = doubtful != nullptr ? doubtful : &code;
  if (code.is(kBlock) || code.is(kTry) || code.is(kHandler) || code.is(kWith)) {
    for (const Node& part : code.children()) Read(tree, part, code.is(kBlock) ? doubtful : statement);
    return;
  }
  for (const python::Binding& binding : FindBindings(tree, code))
    definitions_[binding.name].push_back({statement, binding.node});
}

void PythonScope::ReadIf(const Tree& tree, const Node& statement, const Node* doubtful) {
  bool taken = false;
  for (const Node* part = statement.first(); part != nullptr; part = part->next()) {
    bool runs = !taken;
    if (!part->is(NodeKind::kBlock)) {
      Read(tree, *part, doubtful != nullptr ? doubtful : &statement);
      runs = runs && RunsAtImport(tree, *part);
      taken = taken || HoldsAtImport(tree, *part);
      if (runs && !taken && doubtful == nullptr) doubtful = &statement;
      part = part->next();
    }
    if (runs) {
      Read(tree, *part, doubtful);
    } else {
      for (const python::Binding& binding : FindBindings(tree, *part)) skipped_[binding.name] = binding.node;
    }
  }
}

const PythonScope::Definition* PythonScope::Last(std::string_view name, std::uint32_t before) const {
  const Definition* last = nullptr;
  for (const std::string_view key : {name, std::string_view("*")}) {
    const auto found = definitions_.find(key);
    if (found == definitions_.end()) continue;
    for (const Definition& each : found->second) {
      if (each.statement->begin < before && (last == nullptr || last->node->begin < each.node->begin))
        last = &each;
    }
  }
  return last;
}

const Node* PythonScope::Skipped(std::string_view name) const {
  const auto found = skipped_.find(name);
  return found == skipped_.end() ? nullptr : found->second;
}

}  // namespace plugcheck
