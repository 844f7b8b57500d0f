#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "arrays/element.hpp"

namespace cltune::array_expr {

/// Holds every bool and integer, signed ones too, so that arithmetic wraps.
using Word = std::uint64_t;

/// The word as a long.
constexpr std::int64_t as_signed(Word word) { return static_cast<std::int64_t>(word); }

/// A term's type. An operation on two types gives the type that is listed later.
enum class Type : std::uint8_t { boolean, integer, unsigned_integer, floating };

/// What a term does with its operands. Only `fail` and `load` can raise: a check, such as that for a zero divisor, is
/// a `select` with a `fail` in one branch, so every other operation must accept any operands.
enum class Op : std::uint8_t {
  constant,
  variable,  ///< The output's index, or a loop's position.
  fail,      ///< Raises `text` if a selected lane reaches it.
  load,      ///< array[operand]. `text` names the array.
  select,    ///< The second operand where the first holds, else the third.
  loop,      ///< Folds the second operand over the positions from 0 up to the first.

  retype,  ///< The same bits as another type of integer.
  to_float,
  to_integer,

  add,
  subtract,
  multiply,
  divide,
  floor_divide,
  modulo,
  power,
  minimum,
  maximum,
  bit_and,
  bit_or,
  bit_xor,
  shift_left,
  shift_right,
  gcd,
  less,  ///< `less` and `less_equal` treat integers as signed.
  less_equal,
  equal,
  absolute,
  maths,  ///< Calls `unary` or `binary`.

  mix,       ///< Random bits from a counter.
  fraction,  ///< Uniform in [0, 1), from random bits.
  normal,    ///< Standard normal, from random bits.
  below,     ///< Uniform below the second operand, where 0 means 2**64, from random bits.
};

/// How a loop combines its items. Integers are taken as signed; `any` takes bools and stops at the first that holds.
enum class Fold : std::uint8_t { sum, product, minimum, maximum, any };

/// A set of variables, one bit each. Variable 0 is the output's index; inner loops have higher numbers than outer
/// loops.
using Variables = std::uint64_t;

/// How many variables the set has room for.
constexpr std::size_t max_variables = 64;

/// The set of one variable.
constexpr Variables only(std::size_t variable) { return Variables{1} << variable; }

/// One typed operation on numbers; terms never stand for lists. A term may be an operand of several other terms.
struct Term {
  Op op = Op::constant;
  Type type = Type::integer;
  std::array<const Term*, 3> operands{};
  Word bits = 0;             ///< A constant's value, whether a float or an integer.
  std::size_t variable = 0;  ///< The variable that Op::variable reads or Op::loop binds.
  Fold fold = Fold::sum;
  ArrayView array;
  std::string text;
  double (*unary)(double) = nullptr;
  double (*binary)(double, double) = nullptr;

  std::size_t id = 0;       ///< The term's register in a Frame. Constants have none.
  Variables variables = 0;  ///< The variables on which the term's value depends.
  bool has_loop = false;

  const Term& operand(std::size_t k) const { return *operands[k]; }
  bool is_float() const { return type == Type::floating; }
  bool is_unsigned() const { return type == Type::unsigned_integer; }
};

}  // namespace cltune::array_expr
