#include "expr/array/term_graph.hpp"

#include "expr/array/drive.hpp"
#include "expr/numbers.hpp"
#include "support/text.hpp"

namespace cltune::array_expr {

Ref TermGraph::add(Term term) {
  if (term.op == Op::constant) return &terms_.emplace_back(std::move(term));
  if (registers_ == max_terms) {
    throw expr::Error("the expression has too many operations on buffers (the limit is " + with_commas(max_terms) +
                      ")");
  }
  term.id = registers_++;
  term.has_loop = term.op == Op::loop;
  for (Ref operand : term.operands) {
    if (operand == nullptr) continue;
    term.variables |= operand->variables;
    term.has_loop |= operand->has_loop;
  }
  if (term.op == Op::variable) term.variables = only(term.variable);
  if (term.op == Op::loop) term.variables &= ~only(term.variable);
  if (term.variables != 0 || term.op == Op::fail) return &terms_.emplace_back(std::move(term));

  try {
    const Word bits = evaluate_once(context(), term);
    --registers_;
    return constant(term.type, bits);
  } catch (const expr::Error& error) {
    --registers_;
    return fail(error.what(), term.type);
  }
}

Ref TermGraph::number(const expr::Value& value) {
  const Type type = type_of(value);
  return type == Type::floating ? floating(to_double(value)) : constant(type, static_cast<Word>(value.integral()));
}

Ref TermGraph::new_variable() {
  if (variables_ == max_variables) {
    throw expr::Error("the expression has too many loops (the limit is " + with_commas(max_variables - 1) + ")");
  }
  return add({.op = Op::variable, .variable = variables_++});
}

Ref TermGraph::load(ArrayView array, const std::string& name, Ref index) {
  Type type = array.type == ScalarType::u64 ? Type::unsigned_integer : Type::integer;
  if (is_floating(array.type)) type = Type::floating;
  return add({.op = Op::load, .type = type, .operands = {index}, .array = array, .text = name});
}

MutableArrayView TermGraph::new_table(Type type, std::size_t size) {
  void* data = tables_.emplace_back(::operator new(size * sizeof(Word)), [](void* p) { ::operator delete(p); }).get();
  if (type == Type::floating) return {ScalarType::f64, data, size};
  return {type == Type::unsigned_integer ? ScalarType::u64 : ScalarType::i64, data, size};
}

Type type_of(const expr::Value& number) {
  if (number.kind() == expr::Value::Kind::boolean) return Type::boolean;
  if (!number.is_integral()) return Type::floating;
  if (expr::fits_long(number.integer())) return Type::integer;
  return number.integer() >> 64 == 0 ? Type::unsigned_integer : Type::floating;
}

}  // namespace cltune::array_expr
