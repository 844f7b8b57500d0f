#pragma once

#include "db/sqlite.hpp"

namespace cltune::db {

/// Decides which of a tuning's results are current, and which finals name its winner, from its runs alone: the order
/// in which they were stored plays no part. The caller holds a transaction.
///
/// The latest run's result is current. A winner stands until it loses in later finals, and what beats it inherits its
/// backing: the number of results that it was chosen from. Of the winners left standing, which never met, the one with
/// the most backing counts, and then the fastest.
void recompute_winner(Connection& connection, Id tuning);

}  // namespace cltune::db
