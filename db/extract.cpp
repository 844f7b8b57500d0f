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
    if (const auto run = source.run("SELECT finals_id FROM tunings WHERE id = ?", tuning)) copier.finals(*run);
    for (const Id configuration : configurations) {
      const auto result =
          source.run("SELECT id FROM results WHERE tuning_id = ? AND configuration_id = ? AND superseded = 0", tuning,
                     configuration);
      if (result) copier.result(*result);
    }
  }
  // Look-ups in the extract must reject what they reject in the source.
  for (const Id configuration : extract.offered) {
    for (const auto& wrong : Reader(source).wrong_results(configuration)) copier.result(wrong.result);
    for (const auto& trial : Reader(source).size_trials(configuration)) copier.size_trial(trial.run, configuration);
  }
  for (const auto& trial : Reader(source).failed_size_trials(extract.space))
    copier.size_trial(trial.run, trial.configuration);
  for (const Id tuning : copier.changed_tunings()) recompute_winner(target, tuning);
  transaction.commit();
  target.run_script("VACUUM");
}

// Only an exported database has such small pages, and it has no samples until a run writes to it.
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
