#include "space/formula.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include <cltune/error.hpp>

namespace cltune {

std::vector<std::size_t> reads_of(const Template& text) {
  std::vector<std::size_t> reads;
  for (const auto& part : text.parts) {
    if (const auto* formula = std::get_if<Formula>(&part))
      reads.insert(reads.end(), formula->reads.begin(), formula->reads.end());
  }
  return reads;
}

expr::Value to_expr(const Value& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return expr::Value(expr::Integer{*integer});
  if (const auto* flag = std::get_if<bool>(&value)) return expr::Value(*flag);
  if (const auto* number = std::get_if<double>(&value)) return expr::Value(*number);
  return expr::Value(std::get<std::string>(value));
}

std::optional<expr::Integer> whole_number(const expr::Value& value) {
  using Kind = expr::Value::Kind;
  if (value.kind() == Kind::boolean) return value.boolean() ? 1 : 0;
  if (value.kind() == Kind::integer) return value.integer();
  if (value.kind() == Kind::floating && std::fabs(value.floating()) < 0x1p100 &&
      value.floating() == std::floor(value.floating())) {
    return static_cast<expr::Integer>(value.floating());
  }
  return std::nullopt;
}

std::int64_t parse_size(const std::string& text, const std::string& place, std::string_view noun) {
  std::string cause = "it must be whole, and from 0 to 2**63 - 1";
  if (text.find('^') != std::string::npos)
    throw InputError(fmt::format("{}: '{}': a power is written 2**20", place, text));
  try {
    const auto size = whole_number(expr::Expression::parse(text, {}).evaluate({}));
    if (size && *size >= 0 && *size <= std::numeric_limits<std::int64_t>::max())
      return static_cast<std::int64_t>(*size);
  } catch (const expr::Error& error) {
    cause = error.what();
  }
  throw InputError(fmt::format("{}: '{}' is not a {} such as 1000, 1e7 or 2**20: {}", place, text, noun, cause));
}

std::optional<Value> to_value(const expr::Value& value) {
  using Limits = std::numeric_limits<std::int64_t>;
  switch (value.kind()) {
    case expr::Value::Kind::boolean: return value.boolean();
    case expr::Value::Kind::integer:
      if (value.integer() < Limits::min() || value.integer() > Limits::max()) break;
      return static_cast<std::int64_t>(value.integer());
    case expr::Value::Kind::floating:
      if (!std::isfinite(value.floating())) break;
      return value.floating();
    case expr::Value::Kind::string: return value.string();
    case expr::Value::Kind::list: break;
  }
  return std::nullopt;
}

}  // namespace cltune
