#include "db/extract.hpp"

#include <cltune/error.hpp>

#include "db/copier.hpp"
#include "db/reader.hpp"
#include "db/recompute_winner.hpp"
#include "db/schema.hpp"

namespace cltune::db {
namespace {

// Small, since every table and index takes at least one page.
constexpr int extract_page_size = 1024;

void copy_tuning(Connection& source, Copier& copier, Id tuning, const std::set<Id>& configurations) {
  if (const auto run = source.run("SELECT finals_id FROM tunings WHERE id = ?", tuning)) copier.finals(*run);
  for (const Id configuration : configurations) {
    const auto result =
        source.run("SELECT id FROM results WHERE tuning_id = ? AND configuration_id = ? AND superseded = 0", tuning,
                   configuration);
    if (result) copier.result(*result);
  }
}

// Where there is one, from a tuning that is kept anyway.
std::optional<Id> proof_of_wrongness(Connection& source, const Extract& extract, Id configuration) {
  Rows rows = source.query(R"(
    SELECT id, tuning_id FROM results WHERE configuration_id = ? AND +superseded = 0
      AND status NOT IN ('ok', 'unfit', 'build_failed', 'launch_failed', 'timed_out'))",
                           configuration);
  std::optional<Id> proof;
  while (rows.next()) {
    proof = rows.integer(0);
    if (extract.configurations.contains(rows.integer(1))) break;
  }
  return proof;
}

}  // namespace

void write_extract(Connection& source, const Extract& extract, const std::string& path) {
  Connection target(path, Connection::Mode::write);
  target.run_script(("PRAGMA page_size = " + std::to_string(extract_page_size)).c_str());
  migrate(target);
  Transaction transaction(target, Connection::Mode::write);
  Copier copier(source, target, Copier::Detail::for_shipping);
  copier.space(extract.space);
  for (const Id device : extract.devices) copier.device(device);
  for (const auto& [tuning, configurations] : extract.configurations) {
    copy_tuning(source, copier, tuning, configurations);
  }
  for (const Id configuration : extract.offered) {
    if (const auto proof = proof_of_wrongness(source, extract, configuration)) copier.result(*proof);
  }
  for (const Id tuning : copier.changed_tunings()) recompute_winner(target, tuning);
  transaction.commit();
  target.run_script("VACUUM");
}

// Only an export has such small pages, and it has no samples until something is measured into it.
bool is_extract(const std::string& path) {
  try {
    const auto connection = open_to_read(path);
    return connection && connection->run("PRAGMA page_size") == extract_page_size &&
           !connection->run("SELECT 1 FROM samples LIMIT 1");
  } catch (const DatabaseError&) {
    return false;
  }
}

}  // namespace cltune::db
