#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/device_info.hpp"
#include "space/program.hpp"
#include "space/source/flatten.hpp"
#include "support/diagnostic.hpp"
#include "support/text.hpp"

namespace cltune {

/// The `device.*` names, in the order of their slots.
expr::Names device_names();

/// The values of a space's names at one problem on one device. Evaluation throws InputError with the formula's place
/// and the values that it read.
class Scope {
 public:
  /// `program` must outlive the scope. A program that does not use the device may be given an empty DeviceInfo.
  /// A size that `problem` lacks has the program's value: a stored problem may be from before the space gained it.
  /// The variables in `given` keep those values, whatever their formulas are.
  Scope(const Program& program, const Problem& problem, const DeviceInfo& device, const CallValues& given = {});

  const Program& program() const { return *program_; }
  const Problem& problem() const { return problem_; }
  std::span<const expr::Value> values() const { return values_; }

  /// Whether the slot is a variable whose value comes from its formula, and not from the call.
  bool is_computed(std::size_t slot) const;

  /// The same scope at another problem.
  Scope at(const Problem& problem) const;

  /// The same values, for a program that has the same names.
  Scope for_program(const Program& program) const {
    Scope other = *this;
    other.program_ = &program;
    return other;
  }

  void set(std::size_t slot, expr::Value value) { values_[slot] = std::move(value); }

  /// Sets every parameter, and evaluates every variable.
  void bind(const Parameters& parameters);

  /// Evaluates every variable again, after a call of set().
  void evaluate_variables();

  /// Sets every parameter, and returns the first constraint that they break. Null if there is none.
  const Formula* broken_constraint(const Parameters& parameters);

  /// Evaluates the variables that `formula` needs, and then the formula.
  expr::Value evaluate_with_variables(const Formula& formula);

  expr::Value evaluate(const Formula& formula) const;

  /// Evaluates a formula that must give a whole number from `least` up to 2^63 - 1.
  std::uint64_t count(const Formula& formula, std::uint64_t least = 0) const;

  /// Evaluates a formula that must give a finite number that is not negative.
  double amount(const Formula& formula) const;

  /// The template with its values written in. With `as_tokens`, each must be safe in compiler options.
  std::string text(const Template& text, bool as_tokens = false) const;

  /// The path of a file, with the values in its name written in.
  std::string path_of(const DataFile& file) const;

  /// The array that the application makes in place of a file, if it does.
  std::optional<LentArray> made_array(const DataFile& file) const;

  /// The source in some of a generator's files, with the values in their names written in. Throws InputError.
  FlatSource generated_source(const std::vector<DataFile>& files) const;

  /// The buffer that a name gives. Throws InputError if there is none.
  std::size_t buffer_of(const BufferTemplate& buffer) const;

  /// The formula's value as one word for the compiler. True and False are 1 and 0.
  std::string token(const Formula& formula) const;

  template <class Enum>
  Enum choice(const Template& word, std::string_view what) const {
    const auto value = parse_keyword<Enum>(text(word));
    if (!value) fail(word.place, {}, unknown_word(what, text(word), all_keywords<Enum>()));
    return *value;
  }

  /// "n=1000 width=4" for the sizes, parameters and limits among `slots`.
  std::string describe(const std::vector<std::size_t>& slots) const;

  [[noreturn]] void fail(const std::string& place, const std::vector<std::size_t>& reads, Diagnostic cause) const;
  [[noreturn]] void fail(const Formula& formula, std::string_view cause) const {
    fail(formula.place, formula.reads, std::string(cause));
  }

 private:
  Parameters values_in(const Template& name) const;
  void set_problem(Problem problem);
  void set_parameters(const Parameters& parameters);
  void evaluate_variable(std::size_t slot);

  const Program* program_;
  Problem problem_;
  std::vector<expr::Value> values_;
  std::vector<std::size_t> given_;
};

}  // namespace cltune
