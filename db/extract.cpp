#include "db/extract.hpp"

#include <functional>

#include <cltune/error.hpp>

#include "db/copier.hpp"
#include "db/schema.hpp"
#include "platform/files.hpp"

namespace cltune::db {
namespace {

// Small, since every table and index takes at least one page.
constexpr int extract_page_size = 1024;

// The header of an SQLite file counts the transactions that have changed it. A packed file has had one.
constexpr std::size_t change_counter_offset = 24;
constexpr std::string_view one_change{"\0\0\0\1", 4};

// Any configuration can stand in for a default, so each failed launch is kept. A failure before the launch harms
// nothing, and matters only for an offered configuration. The passes that outweigh a failure come too, as evidence that
// is not ranked: those that clear it, and one that shows that not everything in its tuning was wrong.
void copy_failures(Connection& source, const Extract& extract, Copier& copier,
                   const std::function<void(Id)>& copy_unranked) {
  Rows failure = source.query(R"(
    SELECT r.id, c.id, r.status IN ('unfit', 'build_failed'), t.problem, t.id, t.winner_id
    FROM configurations c CROSS JOIN results r ON r.configuration_id = c.id AND (status < 'ok' OR status > 'ok')
    CROSS JOIN tunings t ON t.id = r.tuning_id
    WHERE c.space_id = ? AND status != 'too_slow'
      AND (t.outdated IS NULL OR (t.outdated = 'check' AND status != 'wrong_result')) ORDER BY r.id)",
                              extract.space);
  while (failure.next()) {
    if (failure.integer(2) != 0 && !extract.offered.contains(failure.integer(1))) continue;
    copier.result(failure.integer(0));
    Rows pass = source.query(R"(
      SELECT r.id FROM results r CROSS JOIN tunings t ON t.id = r.tuning_id
      WHERE configuration_id = ? AND status = 'ok' AND +superseded = 0 AND t.problem = ?
      UNION SELECT id FROM results WHERE tuning_id = ? AND configuration_id = ? AND superseded = 0)",
                             failure.integer(1), failure.from(3));
    while (pass.next()) copy_unranked(pass.integer(0));
  }
}

// The trials of each device that is exported, or on which one has failed.
// A failed trial on data that was cut to fit counts only while its tuning is current, which takes a result.
void copy_size_trials(Connection& source, const Extract& extract, Copier& copier,
                      const std::function<void(Id)>& copy_unranked) {
  std::set<Id> devices;
  std::multimap<Id, Id> runs;
  Rows row = source.query(R"(
    SELECT t.device_id, u.id, t.id, EXISTS (SELECT 1 FROM size_trials WHERE run_id = u.id AND +status != 'ok'),
           (SELECT id FROM results WHERE t.current AND tuning_id = t.id AND superseded = 0 LIMIT 1)
    FROM tunings t JOIN runs u ON u.tuning_id = t.id WHERE t.space_id = ?)",
                          extract.space);
  while (row.next()) {
    runs.emplace(row.integer(0), row.integer(1));
    if (extract.configurations.contains(row.integer(2)) || row.integer(3) != 0) devices.insert(row.integer(0));
    if (row.integer(3) != 0 && !row.is_null(4)) copy_unranked(row.integer(4));
  }
  for (const auto& [device, run] : runs) {
    if (devices.contains(device)) copier.size_trials(run);
  }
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
  std::set<Id> served;
  for (const auto& [tuning, configurations] : extract.configurations) {
    if (const auto run = source.run("SELECT finals_id FROM tunings WHERE id = ?", tuning)) copier.finals(*run);
    for (const Id configuration : configurations) {
      const auto result =
          source.run("SELECT id FROM results WHERE tuning_id = ? AND configuration_id = ? AND superseded = 0", tuning,
                     configuration);
      if (result && served.insert(*result).second) copier.result(*result);
    }
  }
  const auto copy_unranked = [&](Id result) {
    if (served.insert(result).second)
      target.run("UPDATE results SET passed_check_at = 0 WHERE id = ?", copier.result(result));
  };
  copy_failures(source, extract, copier, copy_unranked);
  copy_size_trials(source, extract, copier, copy_unranked);
  copier.finish();
  transaction.commit();
}

std::string pack_extract(const std::string& path) {
  const std::string packed = absolute_path(path) + ".packed";
  Connection(path, Connection::Mode::write).run("VACUUM INTO ?", packed);
  return std::string(MappedFile(packed).bytes());
}

// Only an exported database has such small pages, and it has no samples until a run writes to it. That is all that can
// be asked of format 1, whose exports were not packed.
bool is_extract(const std::string& path) {
  try {
    Connection file(path, Connection::Mode::read);
    if (file.run("PRAGMA application_id") != application_id || file.run("PRAGMA page_size") != extract_page_size ||
        file.run("SELECT 1 FROM samples LIMIT 1"))
      return false;
    return file.run("PRAGMA user_version") == 1 ||
           MappedFile(path).bytes().substr(change_counter_offset).starts_with(one_change);
  } catch (const DatabaseError&) {
    return false;
  }
}

}  // namespace cltune::db
