// Any bytes parse into a well-formed tree, or into an error that lies in the text.
#include <cstdlib>

#include "plugcheck/python/syntax/bindings.hpp"
#include "plugcheck/python/syntax/import_statements.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace plugcheck::python;
  const auto require = [](bool holds) {
    if (!holds) std::abort();
  };
  const std::string bytes(reinterpret_cast<const char*>(data), size);
  const Tree tree = Tree::Parse(bytes);
  const Tree skimmed = Tree::Parse(bytes, Tree::Detail::kImports);
  require(tree.error() || FindImportStatements(skimmed).size() == FindImportStatements(tree).size());
  if (tree.error()) {
    require(!tree.error()->message.empty() && tree.error()->offset <= tree.source().text.size());
    tree.LineText(tree.PositionOf(tree.error()->offset).line);
    return 0;
  }
  require(!tree.source().encoding.empty() || EncodeSource(tree.source().text, tree.source()) == bytes);

  std::size_t children = 0;
  for (const Node& node : tree.root().subtree()) {
    require(node.begin <= node.end && node.end <= tree.source().text.size());
    for (const Node& child : node.children()) {
      require(&child < &node && (child.next() != nullptr || &child == node.last()));
      ++children;
    }
    tree.StringValue(node);
  }
  require(children + 1 == tree.root().subtree().size());
  for (const Binding& binding : FindBindings(tree, tree.root())) require(!binding.name.empty());
  for (const ImportStatement& statement : FindImportStatements(tree))
    require(statement.node->first() != nullptr);
  return 0;
}
