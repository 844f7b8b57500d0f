#pragma once

#include <string>

#include "expr/syntax/tree.hpp"
#include "formats/exporters/c_plan.hpp"

namespace cltune::formats {

/// Turns a space's expressions into C expressions of the type double, for one configuration. Throws NotInC.
class CExpressions {
 public:
  /// Both arguments must outlive it.
  CExpressions(const Scope& scope, const CPlanSettings& settings) : scope_(scope), settings_(settings) {}

  bool varies(const std::vector<std::size_t>& reads) const;

  std::string of(const Formula& formula) const;

  /// Whether `value` is in the list that `formula` gives.
  std::string holds(const Formula& list, const Value& value) const;

  /// Whether an expression that varies gives an int or a bool, which a macro spells without a point.
  bool is_integral(const expr::Node& node) const;

 private:
  using Node = expr::Node;

  bool varies(const Node& node) const;
  const Node& variable_or(const Node& node) const;
  expr::Value constant(const Node& node) const;
  std::string of(const Node& given) const;
  std::string operation(const Node& node) const;
  std::string call(const Node& node) const;
  std::string comparison(const Node& node) const;
  std::string membership(const std::string& item, const Node& given) const;
  std::string helper(const char* name, const std::string& arguments) const;

  const Scope& scope_;
  const CPlanSettings& settings_;
};

}  // namespace cltune::formats
