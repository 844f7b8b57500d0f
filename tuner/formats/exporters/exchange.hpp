#pragma once

#include <string>
#include <vector>

#include "lookup/tunings.hpp"

/// What the exports to other tuners share.
namespace cltune::formats {

/// A tuning's current results. Each correct one has at least one sample, and dates are spelt as Python spells them.
std::vector<db::ResultDetails> exchanged_results(db::Connection& connection, const StoredTuning& tuning);

/// A tuning's sizes, in the space's order.
Json::Object ordered_sizes(const StoredTuning& tuning);

/// What neither format has a place for. It goes under own_header_key.
Json own_header(const StoredTuning& tuning);

}  // namespace cltune::formats
