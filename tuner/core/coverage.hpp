#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "support/text.hpp"

namespace cltune {

/// How much of a space has been measured at one problem.
struct Coverage {
  std::uint64_t measured = 0;
  std::optional<std::uint64_t> valid;  ///< Absent if there are too many configurations to count.

  bool is_partial() const { return !valid || measured < *valid; }

  /// "8 of 84".
  std::string text() const { return with_commas(measured) + " of " + (valid ? with_commas(*valid) : "very many"); }
};

}  // namespace cltune
