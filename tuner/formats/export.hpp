#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "db/filter.hpp"
#include "runtime/lookup.hpp"

/// A space's results in the forms that leave the database. The caller holds a read transaction.
namespace cltune::formats {

/// The contents of a file.
struct Exported {
  std::string bytes;
  std::size_t rows = 0;  ///< The winners that it holds; for the other formats, the results.
  std::vector<std::string> warnings;
};

/// A database with the winners, and as much else as look-ups need to answer as they do from the whole.
Exported export_db(db::Connection& connection, const StoredSpace& stored, const db::Filter& filter);

/// A self-contained C and C++ header with the winners and a look-up function.
Exported export_header(db::Connection& connection, const StoredSpace& stored, const db::Filter& filter);

/// Every current result, as RFC 4180 text.
Exported export_csv(db::Connection& connection, const StoredSpace& stored, const db::Filter& filter);

/// The current results of the first tuning that the filter chooses, as T4 results.
Exported export_t4(db::Connection& connection, const StoredSpace& stored, const db::Filter& filter);

/// The same as a Kernel Tuner cache that its simulation mode can search. Throws InputError for a parameter whose name
/// the format has taken.
Exported export_kernel_tuner(db::Connection& connection, const StoredSpace& stored, const db::Filter& filter);

}  // namespace cltune::formats
