#pragma once

#include "db/sqlite.hpp"

namespace cltune::db {

/// Brings an empty or older database to the current format, in one transaction. Throws DatabaseError, and changes
/// nothing, for another program's database or a newer format.
void migrate(Connection& connection);

}  // namespace cltune::db
