#pragma once

#include <map>
#include <set>
#include <string>

#include "db/reader.hpp"

namespace cltune {

/// Recognises, among another tuner's configurations, the ones that cltune found wrong. The other tuner may spell 4 as
/// 4.0 or "4" and true as 1, add parameters of its own, and leave out a parameter that has only one value.
class KnownWrong {
 public:
  /// Knows of no wrong configuration.
  KnownWrong() = default;

  KnownWrong(const db::Reader& reader, db::Id measured_revision);

  /// What cltune found, or null if it has nothing against the configuration.
  const db::FailureRow* find(const Parameters& imported) const;

 private:
  std::set<std::string> varied_;                ///< The parameters that cltune measured with several values.
  std::map<Parameters, db::FailureRow> wrong_;  ///< By the values of the varied parameters, spelt in one way.
};

}  // namespace cltune
