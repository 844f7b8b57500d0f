#include "blocks/evaluate.hpp"

#include "blocks/drive.hpp"
#include "blocks/lower.hpp"
#include "expr/tree.hpp"

namespace cltune::blocks {
namespace {

/// A table may always be this long, and else as long as the longest array, whose memory the user has accepted.
constexpr std::size_t short_table = std::size_t{1} << 24;

Program new_program(const Bindings& bindings, std::size_t size) {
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
  Program program = new_program(bindings, out.size);
  Ref root = lower(expression, bindings, program);
  const std::string* index = name_of_slot(expression.tree().root, bindings.index);
  fill(program.context(), *root, 0, index != nullptr ? *index : "i", out);
}

expr::Value evaluate_number(const expr::Expression& expression, const Bindings& bindings) {
  if (const std::string* index = name_of_slot(expression.tree().root, bindings.index)) {
    throw expr::Error("'" + *index + "' has no value here, where the expression must give one number");
  }
  Program program = new_program(bindings, 1);
  Ref root = lower(expression, bindings, program);
  // Random numbers still depend on the index. They get that of the first element.
  if (root->variables != 0) root = program.add(Op::loop, root->type, program.integer(1), root);
  if (root->op == Op::fail) throw expr::Error(root->text);
  return value_of(*root);
}

}  // namespace cltune::blocks
