#include "expr/syntax/functions.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "expr/value.hpp"
#include "support/text.hpp"

namespace cltune::expr {
namespace {

constexpr std::size_t many = std::numeric_limits<std::size_t>::max();

constexpr Function unary(std::string_view name, double (*function)(double)) {
  return {name, Builtin::maths, 1, 1, function};
}

constexpr Function binary(std::string_view name, double (*function)(double, double)) {
  return {name, Builtin::maths, 2, 2, nullptr, function};
}

constexpr std::array functions{
    Function{"range", Builtin::range, 1, 3},
    Function{"len", Builtin::len, 1, 1},
    Function{"list", Builtin::list, 1, 1},
    Function{"sorted", Builtin::sorted, 1, 1},
    Function{"min", Builtin::min, 1, many},
    Function{"max", Builtin::max, 1, many},
    Function{"sum", Builtin::sum, 1, 2},
    Function{"prod", Builtin::prod, 1, 1},
    Function{"any", Builtin::any, 1, 1},
    Function{"all", Builtin::all, 1, 1},
    Function{"int", Builtin::to_int, 1, 1},
    Function{"float", Builtin::to_float, 1, 1},
    Function{"bool", Builtin::to_bool, 1, 1},
    Function{"str", Builtin::to_str, 1, 1},
    Function{"abs", Builtin::abs, 1, 1},
    Function{"round", Builtin::round, 1, 2},
    Function{"floor", Builtin::floor, 1, 1},
    Function{"ceil", Builtin::ceil, 1, 1},
    Function{"trunc", Builtin::trunc, 1, 1},
    Function{"pow", Builtin::pow, 2, 2},
    Function{"ceil_div", Builtin::ceil_div, 2, 2},
    Function{"round_up", Builtin::round_up, 2, 2},
    Function{"gcd", Builtin::gcd, 1, many},
    Function{"isnan", Builtin::isnan, 1, 1},
    Function{"log", Builtin::log, 1, 2, std::log},
    Function{"uniform", Builtin::uniform, 2, 2},
    Function{"normal", Builtin::normal, 2, 2},
    Function{"randint", Builtin::randint, 2, 2},
    unary("sqrt", std::sqrt),
    unary("exp", std::exp),
    unary("exp2", std::exp2),
    unary("expm1", std::expm1),
    unary("log2", std::log2),
    unary("log10", std::log10),
    unary("log1p", std::log1p),
    unary("sin", std::sin),
    unary("cos", std::cos),
    unary("tan", std::tan),
    unary("asin", std::asin),
    unary("acos", std::acos),
    unary("atan", std::atan),
    unary("sinh", std::sinh),
    unary("cosh", std::cosh),
    unary("tanh", std::tanh),
    unary("erf", std::erf),
    unary("fabs", std::fabs),
    binary("atan2", std::atan2),
    binary("fmod", std::fmod),
    binary("hypot", std::hypot),
    binary("copysign", std::copysign),
    binary("math.pow", std::pow),  // Unlike pow, it always gives a float.
};

const Function* named(std::string_view name) {
  for (const std::string_view spelling : {name, without_math_prefix(name)}) {
    for (const Function& function : functions) {
      if (function.name == spelling) return &function;
    }
  }
  return nullptr;
}

std::string expected_arguments(const Function& function) {
  if (function.max_arguments == many) return "at least " + count_of(function.min_arguments, "argument");
  std::string most = count_of(function.max_arguments, "argument");
  if (function.min_arguments == function.max_arguments) return most;
  return std::to_string(function.min_arguments) + " to " + most;
}

}  // namespace

const Function& find_function(const std::string& name, std::size_t arguments) {
  const Function* function = named(name);
  if (function == nullptr) {
    std::vector<std::string> known;
    known.reserve(functions.size());
    for (const Function& candidate : functions) known.emplace_back(candidate.name);
    // The last part alone also finds the function behind np.sqrt or random.uniform.
    const std::string last = name.substr(name.rfind('.') + 1);
    const std::string hint = is_function(last) ? " (did you mean '" + last + "'?)" : did_you_mean(last, known);
    throw Error("unknown function '" + name + "'" + hint);
  }
  if (arguments < function->min_arguments || arguments > function->max_arguments) {
    throw Error(name + "() takes " + expected_arguments(*function) + ", not " + std::to_string(arguments));
  }
  return *function;
}

bool is_function(std::string_view name) { return named(name) != nullptr; }

std::string_view without_math_prefix(std::string_view name) {
  constexpr std::string_view prefix = "math.";
  return name.starts_with(prefix) ? name.substr(prefix.size()) : name;
}

}  // namespace cltune::expr
