#include "db/merge.hpp"

#include <filesystem>

#include <cltune/error.hpp>

#include "db/copier.hpp"
#include "db/database_file.hpp"
#include "db/schema.hpp"
#include "space/privacy.hpp"
#include "support/diagnostic.hpp"

namespace cltune::db {
namespace {

void check_source(const std::string& path, const std::string& target) {
  std::error_code error;
  if (!std::filesystem::exists(path, error) && !error) throw InputError(path + ": no such database");
  if (std::filesystem::equivalent(path, target, error)) {
    throw Diagnosed<InputError>({"that is the database being merged into; choose the target with ", Option::database},
                                path);
  }
  const auto source = open_to_read(path);
  if (!source) return;
  source->expect_large_read();
  Rows verdict = source->query("PRAGMA integrity_check(1)");
  if (verdict.next() && verdict.text(0) == "ok") return;
  throw DatabaseError(path + ": the database is damaged; restore a copy, or try `sqlite3 FILE .recover`");
}

Merged merge_one(const std::string& path, Connection& target, const std::function<void()>& between_runs) {
  const auto source = open_to_read(path);
  if (!source) return {path};
  source->expect_large_read();
  const Transaction snapshot(*source, Connection::Mode::read);
  Copier copier(*source, target, Copier::Detail::everything);
  // Revisions without results are copied too, since the latest revision makes the others outdated.
  for (Rows rows = source->query("SELECT id, definition FROM spaces"); rows.next();) {
    if (readers_of(rows.text(1), path) == Readers::owner) require_private(target, path);
    copier.space(rows.integer(0));
  }
  std::size_t runs = 0;
  for (Rows rows = source->query("SELECT id FROM runs ORDER BY id"); rows.next(); ++runs) {
    if (between_runs) between_runs();
    copier.contents(rows.integer(0));
  }
  copier.finish();
  return {path, copier.new_runs(), copier.completed_runs(), runs - copier.new_runs() - copier.completed_runs(),
          copier.new_results()};
}

}  // namespace

std::vector<Merged> merge(const std::string& target, const std::vector<std::string>& sources,
                          const std::function<void()>& between_runs) {
  for (const auto& source : sources) check_source(source, target);
  Connection connection(target, Connection::Mode::write);
  migrate(connection);
  connection.expect_large_write();
  Transaction transaction(connection, Connection::Mode::write);
  std::vector<Merged> merged;
  merged.reserve(sources.size());
  for (const auto& source : sources) merged.push_back(merge_one(source, connection, between_runs));
  transaction.commit();
  return merged;
}

}  // namespace cltune::db
