#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "expr/expression.hpp"

namespace cltune::expr {

/// The names that these tests use. oracle.py has the first four too.
inline const Names& test_names() {
  static const Names names{"n", "x", "mode", "sizes", "local_size", "device.local_mem_size", "device.compute_units"};
  return names;
}

/// The repr of the expression's value, or "error: " and the message.
inline std::string outcome(const std::string& text) {
  const auto number = [](int value) { return Value(Integer{value}); };
  static const std::vector<Value> values{number(12),
                                         Value(-2.5),
                                         Value(std::string("fast")),
                                         Value(Value::List{number(4), number(1), number(16)}),
                                         number(64),
                                         number(49152),
                                         number(8)};
  try {
    return repr(Expression::parse(text, test_names()).evaluate(values));
  } catch (const Error& error) {
    return std::string("error: ") + error.what();
  }
}

/// Whether the expression raises, with `part` in the message.
inline testing::AssertionResult raises(const std::string& text, const std::string& part) {
  const std::string result = outcome(text);
  if (result.starts_with("error: ") && result.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "it gives " << result.substr(0, 200);
}

}  // namespace cltune::expr
