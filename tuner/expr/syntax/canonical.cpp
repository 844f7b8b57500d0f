#include <array>

#include "expr/syntax/tree.hpp"
#include "support/text.hpp"

namespace cltune::expr {
namespace {

std::string spell_constant(const Value& value) {
  if (value.kind() == Value::Kind::list) {
    std::vector<std::string> items;
    for (const Value& item : value.list()) items.push_back(spell_constant(item));
    return "[" + join(items, ", ") + "]";
  }
  const std::string text = repr(value);
  return text.starts_with('-') ? "(" + text + ")" : text;
}

std::string spell_children(const Node& node) {
  std::vector<std::string> parts;
  for (const Node& child : node.children) parts.push_back(canonical(child));
  return join(parts, ", ");
}

std::string spell_chain(const Node& node) {
  std::string text = "(" + canonical(node.children[0]);
  for (std::size_t k = 0; k < node.comparisons.size(); ++k) {
    text.append(" ").append(symbol_of(node.comparisons[k])).append(" ").append(canonical(node.children[k + 1]));
  }
  return text + ")";
}

std::string spell_comprehension(const Node& node) {
  std::string clauses;
  const Node* part = node.children.data();
  for (; part->op == Op::for_clause || part->op == Op::if_clause; part = &part->children[1]) {
    clauses += part->op == Op::for_clause ? " for " + part->name + " in " : " if ";
    clauses += canonical(part->children[0]);
  }
  return "[" + canonical(*part) + clauses + "]";
}

}  // namespace

std::string_view symbol_of(Op op) {
  static constexpr std::array symbols{"-", "+",  "~", "not ", "and", "or", "+", "-",  "*",
                                      "/", "//", "%", "**",   "&",   "|",  "^", "<<", ">>"};
  return symbols.at(static_cast<std::size_t>(op) - static_cast<std::size_t>(Op::negate));
}

std::string_view symbol_of(Comparison comparison) {
  static constexpr std::array symbols{"<", "<=", ">", ">=", "==", "!=", "in", "not in"};
  return symbols.at(static_cast<std::size_t>(comparison));
}

std::string canonical(const Node& node) {
  const auto child = [&](std::size_t k) { return canonical(node.children[k]); };
  switch (node.op) {
    case Op::constant: return spell_constant(node.value);
    case Op::slot:
    case Op::local: return node.name;
    case Op::list: return "[" + spell_children(node) + "]";
    case Op::index: return child(0) + "[" + child(1) + "]";
    case Op::call: return std::string(node.function->name) + "(" + spell_children(node) + ")";
    case Op::conditional: return "(" + child(1) + " if " + child(0) + " else " + child(2) + ")";
    case Op::compare: return spell_chain(node);
    case Op::list_comprehension:
    case Op::generator: return spell_comprehension(node);
    default: break;
  }
  const std::string symbol(symbol_of(node.op));
  if (node.children.size() == 1) return "(" + symbol + child(0) + ")";
  return "(" + child(0) + " " + symbol + " " + child(1) + ")";
}

}  // namespace cltune::expr
