#include "plugcheck/python/syntax/import_statements.hpp"

#include <algorithm>

namespace plugcheck::python {
namespace {

bool ComparesNameWithMain(const Tree& tree, const Node& test, TokenKind op) {
  if (!test.is(NodeKind::kBinary) || test.op != op) return false;
  const auto matches = [&](const Node& name, const Node& text) {
    return tree.Text(name) == "__name__" && tree.StringValue(text) == "__main__";
  };
  return matches(*test.first(), *test.last()) || matches(*test.last(), *test.first());
}

// When code runs that needs `test` to come out as `outcome`.
Timing TimingUnder(const Tree& tree, const Node& test, bool outcome, int depth = 0) {
  constexpr int kMaxDepth = 16;
  if (depth == kMaxDepth) return Timing::kAtImport;
  if (test.is(NodeKind::kUnary) && test.op == TokenKind::kNot) {
    return TimingUnder(tree, *test.first(), !outcome, depth + 1);
  }
  if (test.is(NodeKind::kBinary) && test.op == (outcome ? TokenKind::kAnd : TokenKind::kOr)) {
    return std::max(TimingUnder(tree, *test.first(), outcome, depth + 1),
                    TimingUnder(tree, *test.last(), outcome, depth + 1));
  }
  if (outcome && IsTypeChecking(tree, test)) return Timing::kTypeChecking;
  const bool in_main = ComparesNameWithMain(tree, test, outcome ? TokenKind::kEqual : TokenKind::kNotEqual);
  return in_main ? Timing::kInMain : Timing::kAtImport;
}

void CollectImports(const Tree& tree, const Node& node, Timing timing, std::vector<ImportStatement>& found) {
  using enum NodeKind;
  switch (node.kind) {
    case kImport:
    case kImportFrom:
      found.push_back({&node, std::max(timing, node.has(Node::kLazy) ? Timing::kLazy : Timing::kAtImport)});
      break;
    case kFunction:
      CollectImports(tree, *node.last(), std::max(timing, Timing::kInFunction), found);
      break;
    case kIf:
      for (const Node* part = node.first(); part != nullptr; part = part->next()) {
        Timing inside = timing;
        if (!part->is(kBlock)) {
          inside = std::max(timing, TimingUnder(tree, *part, true));
          timing = std::max(timing, TimingUnder(tree, *part, false));
          part = part->next();
        }
        CollectImports(tree, *part, inside, found);
      }
      break;
    case kBlock:
    case kClass:
    case kWhile:
    case kFor:
    case kTry:
    case kHandler:
    case kWith:
    case kMatch:
    case kCase:
      for (const Node& child : node.children()) CollectImports(tree, child, timing, found);
      break;
    default:
      break;
  }
}

}  // namespace

bool RunsAtImport(const Tree& tree, const Node& test) {
  return TimingUnder(tree, test, true) == Timing::kAtImport;
}

std::vector<ImportStatement> FindImportStatements(const Tree& tree) {
  std::vector<ImportStatement> found;
  CollectImports(tree, tree.root(), Timing::kAtImport, found);
  return found;
}

bool IsTypeChecking(const Tree& tree, const Node& test) {
  return (test.is(NodeKind::kName) || test.is(NodeKind::kAttribute)) &&
         tree.Text(test.is(NodeKind::kName) ? test : *test.last()) == "TYPE_CHECKING";
}

}  // namespace plugcheck::python
