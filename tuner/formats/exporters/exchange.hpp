#pragma once

#include <vector>

#include "lookup/tunings.hpp"

/// Helpers shared by the T4 and Kernel Tuner exporters.
namespace cltune::formats {

/// A tuning's current results. Each correct result has at least one sample, and dates are in Python's format.
std::vector<db::ResultDetails> exchanged_results(db::Connection& connection, const StoredTuning& tuning);

/// A tuning's sizes, in the space's order.
Json::Object ordered_sizes(const StoredTuning& tuning);

/// The metadata that neither format has a field for. It is written under own_header_key.
Json own_header(const StoredTuning& tuning);

}  // namespace cltune::formats
