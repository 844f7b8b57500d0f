#pragma once

#include <memory>
#include <vector>

#include "lookup/lookup.hpp"

namespace cltune {

struct Winner::Data {
  std::shared_ptr<const StoredSpace> stored;
  Found found;
  std::vector<Step> steps;
};

/// The public form of a look-up's answer.
Winner make_winner(std::shared_ptr<const StoredSpace> stored, Found found);

}  // namespace cltune
