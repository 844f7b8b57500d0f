#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <cltune/types.hpp>

#include "expr/expression.hpp"

namespace cltune {

/// An expression, and its place in the space's file for error messages.
struct Formula {
  expr::Expression expression;
  std::string place;
  std::vector<std::size_t> reads;  ///< The slots that it depends on, also through variables. Ascending.
};

/// Text in which each `{expression}` stands for its value.
struct Template {
  std::vector<std::variant<std::string, Formula>> parts;
  std::string place;
};

/// The slots that a template's expressions depend on.
std::vector<std::size_t> reads_of(const Template& text);

/// A parameter's value, as expressions see it.
expr::Value to_expr(const Value& value);

/// The inverse, if a parameter can have that value.
std::optional<Value> to_value(const expr::Value& value);

/// The number, if `value` is an integer or a whole float such as 1e7.
std::optional<expr::Integer> whole_number(const expr::Value& value);

/// The size that text such as "1e7" or "2**28" gives. Throws InputError, starting with `place`.
std::int64_t parse_size(const std::string& text, const std::string& place, std::string_view noun = "size");

}  // namespace cltune
