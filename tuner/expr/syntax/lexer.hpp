#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "expr/value.hpp"

namespace cltune::expr {

/// A name, literal or symbol of an expression.
struct Token {
  /// Operators, brackets and keywords are all symbols; True and False are literals.
  enum class Kind { name, literal, symbol, end };

  Kind kind = Kind::end;
  std::string_view text;
  std::size_t column = 0;  ///< From 1.
  Value value;             ///< Of a literal.
};

/// The tokens of `text`, which point into it, followed by an `end` token. Throws Error, with advice for C syntax.
std::vector<Token> tokenize(std::string_view text);

/// Throws Error("PROBLEM at column N (ADVICE)"). The advice may be empty.
[[noreturn]] void syntax_error(const std::string& problem, std::size_t column, std::string_view advice = {});

}  // namespace cltune::expr
