#pragma once

#include <string>

#include "support/keywords.hpp"

namespace cltune {

/// One thing to do after a run, with its evidence.
struct Advice {
  enum class Kind : std::uint8_t { at_ceiling, too_short, list_end, spills, low_occupancy, last_round, no_effect };

  Kind kind = Kind::list_end;
  std::string parameter;  ///< Empty if it is about none.
  std::string text;
};

template <>
struct Keywords<Advice::Kind> {
  static constexpr std::array names{"at_ceiling",    "too_short",  "list_end", "spills",
                                    "low_occupancy", "last_round", "no_effect"};
};

}  // namespace cltune
