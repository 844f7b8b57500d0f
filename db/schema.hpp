#pragma once

#include "db/sqlite.hpp"

namespace cltune::db {

/// Brings an empty or older database to the current format, in one transaction. Throws DatabaseError, and changes
/// nothing, for a foreign or newer one.
void migrate(Connection& connection);

}  // namespace cltune::db
