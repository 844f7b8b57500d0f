#include "expr/array/evaluate.hpp"

#include "expr/array/drive.hpp"
#include "expr/array/lower.hpp"
#include "expr/syntax/tree.hpp"

namespace cltune::array_expr {
namespace {

/// A table may be this long, or as long as the longest array, since the user has accepted that much memory.
constexpr std::size_t short_table = std::size_t{1} << 24;

TermGraph new_program(const Bindings& bindings, std::size_t size) {
  std::size_t longest_table = std::max(short_table, size);
  for (const auto& [slot, array] : bindings.arrays) longest_table = std::max(longest_table, array.size);
  return {size, longest_table, bindings.stop};
}

const std::string* name_of_slot(const expr::Node& node, std::optional<std::size_t> slot) {
  if (node.op == expr::Op::slot && node.number == slot) return &node.name;
  for (const expr::Node& child : node.children) {
    if (const std::string* name = name_of_slot(child, slot)) return name;
  }
  return nullptr;
}

}  // namespace

void evaluate_into(const expr::Expression& expression, const Bindings& bindings, MutableArrayView out) {
  TermGraph graph = new_program(bindings, out.size);
  Ref root = lower(expression, bindings, graph);
  const std::string* index = name_of_slot(expression.tree().root, bindings.index);
  fill(graph.context(), *root, 0, index != nullptr ? *index : "i", out);
}

expr::Value evaluate_number(const expr::Expression& expression, const Bindings& bindings) {
  if (const std::string* index = name_of_slot(expression.tree().root, bindings.index)) {
    throw expr::Error("'" + *index + "' has no value here, where the expression must give one number");
  }
  TermGraph graph = new_program(bindings, 1);
  Ref root = lower(expression, bindings, graph);
  // Random numbers still depend on the index. They get that of the first element.
  if (root->variables != 0) root = graph.add(Op::loop, root->type, graph.integer(1), root);
  if (root->op == Op::fail) throw expr::Error(root->text);
  return value_of(*root);
}

}  // namespace cltune::array_expr
