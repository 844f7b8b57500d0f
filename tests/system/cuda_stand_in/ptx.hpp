#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "machine.hpp"

namespace stand_in {

/// The registers in one operand: several for `{a, b}`, `a|b` and `[image, {x, y}]`.
struct Operand {
  std::vector<unsigned> slots;
  Word offset = 0;
  bool is_negated = false;
};

struct Instruction {
  std::string name;                    ///< The "ld" of "ld.global.f32".
  std::vector<std::string> modifiers;  ///< The rest, with the types.
  std::vector<Type> types;
  std::vector<Operand> operands;

  bool has(std::string_view modifier) const { return std::ranges::count(modifiers, modifier) > 0; }
  unsigned slot(std::size_t operand) const { return operand < operands.size() ? operands[operand].slots.at(0) : one; }
};

/// Each of these gives nothing for an instruction that it does not know.
Action decode_arithmetic(const Instruction& in);
Action decode_access(const Instruction& in);
std::vector<Action> decode_control(const Instruction& in);

struct Module {
  std::map<std::string, Kernel> kernels;
  std::map<std::string, Region> variables;
};

/// Throws std::exception for what it cannot run. `allocate` gives zeroed memory for a variable of so many bytes.
Module parse_ptx(std::string_view text, const std::function<Region(Word)>& allocate);

}  // namespace stand_in
