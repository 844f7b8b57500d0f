#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "space/program.hpp"
#include "space/test.hpp"

namespace cltune {

inline constexpr std::size_t max_space_bytes = std::size_t{1} << 20;

/// How a space's file asks to be searched. Only T1 files do.
struct SearchRequest {
  std::optional<std::uint64_t> count;  ///< The most configurations to measure.
  std::optional<double> fraction;      ///< The largest share of the valid configurations to measure.
  std::optional<double> seconds;
  std::string strategy;  ///< A name that --strategy takes, or empty.
};

/// A search space: a program, and the test that it is tuned with.
struct Space : Program {
  Test test;
  std::vector<Diagnostic> source_warnings;
  SearchRequest search;
  std::vector<std::string> refusals;  ///< Why a T1 file cannot run. Its configurations can still be counted.

  /// Whether it has checks, and they cover every output.
  bool verified() const {
    for (std::size_t k = 0; k < buffers.size(); ++k) {
      if (buffers[k].is_output() && !test.covers(k)) return false;
    }
    return !test.checks.empty();
  }

  /// Whether a function of the application may judge an output.
  bool has_verify_function() const {
    const auto is_judged = [](const CheckSpec& check) {
      return std::holds_alternative<VerifyCommandSpec>(check.reference);
    };
    return test.verify_function && std::ranges::any_of(test.checks, is_judged);
  }
};

/// Reads a space, or a T1 file, and the files that it names. Throws InputError.
Space load_space(const std::string& path);

/// Reads a space from its JSON text. A name that `files` lacks is a real file, relative to the current folder.
Space load_space(const std::string& name, const std::string& json, FilesInMemory files);

/// Like load_space for a file, but a T1 file that cannot run gives its parameters and constraints, and `refusals`.
Space load_space_to_count(const std::string& path);

/// Gives a program, such as a stored one, the fills that `present` has for buffers of the same names, and no checks.
/// Throws InputError if a buffer is left without the contents that it needs.
Space with_fills_of(Program program, const Space& present);

/// The fills and checks that a program's definition states, to compare or to analyse. No file is opened. Never run
/// them, since the definition may have come from a database. Throws InputError.
Test stated_test(const Program& program);

/// Adds a number to one end of a parameter's list, in the space's definition too, and returns the list as that has it.
Json widen_list(Space& space, const std::string& parameter, const Value& value, bool at_the_front);

/// Whether any of the space's expressions names `device.*`.
bool uses_device(const Space& space);

}  // namespace cltune
