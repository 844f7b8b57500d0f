#pragma once

#include <string>
#include <vector>

#include "db/writer.hpp"
#include "search/prior.hpp"
#include "space/domain.hpp"

namespace cltune {

struct StoredPrior {
  std::string description;  ///< "on NVIDIA H200 at n=4096".
  Prior prior;
};

/// The few stored tunings under the space's name that are most like the tuning being written: on other devices, at
/// other sizes, under other drivers or of other revisions. A tuning with few results counts as less similar. The
/// tuning's own earlier results are a candidate with `own_too`, or if most of them have left the space.
std::vector<StoredPrior> stored_priors(const Domain& domain, const db::RunWriter& writer, bool own_too);

}  // namespace cltune
