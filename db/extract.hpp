#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "db/sqlite.hpp"

namespace cltune::db {

/// A part of one revision of a space.
struct Extract {
  Id space = 0;
  std::vector<Id> devices;                    ///< To keep even if no result refers to them.
  std::map<Id, std::set<Id>> configurations;  ///< By tuning: those whose current result is kept.
  std::set<Id> offered;                       ///< The configurations that a look-up in it can give.
};

/// Writes a new database with that part, the finals that count, and for each offered configuration that was wrong
/// anywhere, a result that shows it. The caller holds a transaction on `source`. Throws DatabaseError.
void write_extract(Connection& source, const Extract& extract, const std::string& path);

/// Whether write_extract wrote this file, and nothing has been measured into it since.
bool is_extract(const std::string& path);

}  // namespace cltune::db
