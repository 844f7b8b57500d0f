#include "db/schema.hpp"

#include <fmt/core.h>

#include <array>

#include "db/reader.hpp"

namespace cltune::db {
namespace {

// Entry k takes format k to k + 1. A released entry never changes.
constexpr std::array<const char*, format_version> migrations{
#include "001_initial.sql.inc"
};

constexpr const char* additions =
#include "additions.sql.inc"
    ;

}  // namespace

void migrate(Connection& connection) {
  // The version is read under the write lock, so that of two processes only one migrates.
  Transaction transaction(connection, Connection::Mode::write);
  const int found = version_of(connection);
  for (int version = found; version < format_version; ++version) connection.run_script(migrations.at(version));
  connection.run_script(additions);
  if (found != format_version) {
    connection.run_script(
        fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", application_id, format_version).c_str());
  }
  transaction.commit();
}

}  // namespace cltune::db
