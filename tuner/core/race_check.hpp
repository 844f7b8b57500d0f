#pragma once

#include <string>

#include "support/json.hpp"
#include "support/keywords.hpp"

namespace cltune {

/// What became of the search for data races and invalid accesses in a configuration that it did not refute.
struct RaceCheck {
  enum class Ending : std::uint8_t {
    passed,
    too_slow,          ///< The watcher, Oclgrind or compute-sanitizer, found nothing in the time that it had.
    not_possible,      ///< It cannot run the kernel, or not at a small problem.
    failed_elsewhere,  ///< The kernel is at fault only at other sizes than the tuned one.
    unavailable,       ///< The watcher is absent, broken or switched off.
  };

  Ending ending = Ending::unavailable;
  std::string detail;  ///< A sentence for people.
};

inline Json to_json(const RaceCheck& check) {
  return Json::Object{{"passed", check.ending == RaceCheck::Ending::passed}, {"detail", check.detail}};
}

template <>
struct Keywords<RaceCheck::Ending> {
  static constexpr std::array names{"passed", "too_slow", "not_possible", "failed_elsewhere", "unavailable"};
};

}  // namespace cltune
