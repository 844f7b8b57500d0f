#pragma once

#include "db/sqlite.hpp"

namespace cltune::db {

/// Decides which of a tuning's results are current, and which finals name its winner, from its runs alone: the order
/// in which they were stored plays no part. The caller holds a transaction.
///
/// Each configuration's current result is that of the latest run. A winner stands until it loses in later finals. Of
/// several unbeaten winners, the one chosen from the most results counts, and then the fastest. A winner that beat an
/// earlier winner counts as chosen from that winner's results too.
void recompute_winner(Connection& connection, Id tuning);

}  // namespace cltune::db
