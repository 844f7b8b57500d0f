#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "expr/array/evaluate.hpp"
#include "expr/array/lower.hpp"

namespace cltune::array_expr {

/// Names for an expression over arrays. The index is "i".
class Scope {
 public:
  Scope() { bindings_.index = 0; }

  /// Adds a name.
  Scope& with(const std::string& name, expr::Value value) {
    names_.push_back(name);
    values_.push_back(std::move(value));
    return *this;
  }
  Scope& with(const std::string& name, std::size_t number) { return with(name, expr::Value(expr::Integer{number})); }

  /// Adds an array, whose scalars are stored as T.
  template <class T>
  Scope& with(const std::string& name, ScalarType type, std::vector<T> scalars) {
    const auto kept = std::make_shared<std::vector<T>>(std::move(scalars));
    bindings_.arrays[names_.size()] = {type, kept->data(), kept->size()};
    arrays_.push_back(kept);
    return with(name, expr::Value());
  }

  /// For the seed and the stop flag.
  Bindings& bindings() {
    bindings_.values = values_;
    return bindings_;
  }

  /// The first `size` elements, stored as T.
  template <class T = double>
  std::vector<T> elements(const std::string& text, std::size_t size, ScalarType type = ScalarType::f64) {
    std::vector<T> out(size);
    evaluate_into(expr::Expression::parse(text, names_), bindings(), {type, out.data(), size});
    return out;
  }

  /// The repr of the constant to which an expression without an index is folded, such as sum(x).
  std::string number(const std::string& text) {
    const auto expression = expr::Expression::parse(text, names_);
    if (!expression.slots().empty() && expression.slots().front() == 0) throw expr::Error("'i' has no value here");
    TermGraph graph(1, std::size_t{1} << 24, bindings_.stop);
    Ref root = lower(expression, bindings(), graph);
    // Random numbers still depend on the index. A loop of length 1 sets the index to 0.
    if (root->variables != 0) root = graph.add(Op::loop, root->type, graph.integer(1), root);
    if (root->op == Op::fail) throw expr::Error(root->text);
    if (root->is_float()) return repr(expr::Value(std::bit_cast<double>(root->bits)));
    if (root->type == Type::boolean) return repr(expr::Value(root->bits != 0));
    return root->is_unsigned() ? std::to_string(root->bits) : std::to_string(as_signed(root->bits));
  }

  /// The message with which evaluating `size` elements raises, or "no error".
  std::string error(const std::string& text, std::size_t size, ScalarType type = ScalarType::f64) {
    try {
      elements(text, size, type);
    } catch (const expr::Error& error) {
      return error.what();
    }
    return "no error";
  }

 private:
  expr::Names names_{"i"};
  std::vector<expr::Value> values_{expr::Value()};
  std::vector<std::shared_ptr<void>> arrays_;
  Bindings bindings_;
};

/// function(0), function(1), ... as T.
template <class T, class Function>
std::vector<T> tabulate(std::size_t size, Function function) {
  std::vector<T> scalars(size);
  for (std::size_t k = 0; k < size; ++k) scalars[k] = static_cast<T>(function(k));
  return scalars;
}

/// A scope with the size n, and floats x = 0, 1, ..., n - 1.
inline Scope counting(std::size_t n) {
  return Scope().with("n", n).with("x", ScalarType::f32, tabulate<float>(n, [](std::size_t k) { return k; }));
}

/// Short for expected values.
using Doubles = std::vector<double>;

}  // namespace cltune::array_expr
