#pragma once

#include <string>
#include <vector>

#include "db/reader.hpp"

/// Which stored results a new run starts from.
namespace cltune {

struct SimilarTuning {
  double distance = 0;  ///< 1 is as far as a change of size by a factor of e.
  db::Id tuning = 0;
  std::string description;  ///< "on NVIDIA H200 at n=4096".
};

/// Every tuning under a space's name, of any revision, the most like `target` first.
std::vector<SimilarTuning> similar_tunings(const db::Reader& reader, const std::string& name,
                                           const db::TuningRow& target);

/// The best few configurations of the same tuning under the latest other driver that has any.
std::vector<Parameters> best_under_other_drivers(const db::Reader& reader, const db::TuningRow& target);

}  // namespace cltune
