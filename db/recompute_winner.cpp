#include "db/recompute_winner.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

namespace cltune::db {
namespace {

struct Finals {
  Id run = 0;
  std::int64_t considered = 0;
  double objective = 0;       // The winner's, or else its time.
  std::vector<Id> finalists;  // The winner first, less any that have failed since.
};

struct UnbeatenWinner {
  const Finals* finals;
  std::int64_t chosen_from;
};

// An estimate never replaces a whole launch.
void choose_current_results(Connection& connection, Id tuning) {
  connection.run("UPDATE results SET superseded = 1 WHERE tuning_id = ? AND superseded = 0", tuning);
  connection.run(R"(
    UPDATE results SET superseded = 0 WHERE id IN (
      SELECT id FROM (
        SELECT r.id, row_number() OVER (
          PARTITION BY r.configuration_id ORDER BY r.status = 'too_slow', u.started_at DESC, u.uid) AS age
        FROM runs u CROSS JOIN results r ON r.run_id = u.id WHERE u.tuning_id = ?)
      WHERE age = 1))",
                 tuning);
}

std::vector<Finals> finals_by_date(Connection& connection, Id tuning) {
  Rows rows = connection.query(R"(
    SELECT u.id, u.considered, f.score, f.configuration_id
    FROM runs u
    CROSS JOIN finalists f ON f.run_id = u.id
    CROSS JOIN results r ON r.tuning_id = u.tuning_id AND r.configuration_id = f.configuration_id AND r.superseded = 0
    WHERE u.tuning_id = ? AND r.status = 'ok' ORDER BY u.started_at, u.uid DESC, f.place)",
                               tuning);
  std::vector<Finals> all;
  while (rows.next()) {
    if (all.empty() || all.back().run != rows.integer(0))
      all.push_back({rows.integer(0), rows.integer(1), rows.real(2)});
    all.back().finalists.push_back(rows.integer(3));
  }
  return all;
}

std::optional<Id> finals_that_count(const std::vector<Finals>& by_date) {
  std::map<Id, UnbeatenWinner> unbeaten;
  for (const Finals& finals : by_date) {
    const Id winner = finals.finalists.front();
    UnbeatenWinner latest{&finals, finals.considered};
    for (const Id finalist : finals.finalists) {
      const auto met = unbeaten.extract(finalist);
      if (!met) continue;
      latest.chosen_from = std::max(latest.chosen_from, met.mapped().chosen_from);
      // Finals that only confirm a winner do not replace earlier finals that were chosen from more results.
      const Finals* earlier = met.mapped().finals;
      if (finalist == winner && earlier->considered > finals.considered) latest.finals = earlier;
    }
    unbeaten.emplace(winner, latest);
  }
  const auto order = [](const auto& entry) {
    return std::tuple(-entry.second.chosen_from, entry.second.finals->objective, entry.second.finals);
  };
  const auto best = std::min_element(unbeaten.begin(), unbeaten.end(),
                                     [&](const auto& a, const auto& b) { return order(a) < order(b); });
  return best != unbeaten.end() ? std::optional(best->second.finals->run) : std::nullopt;
}

}  // namespace

void recompute_winner(Connection& connection, Id tuning) {
  choose_current_results(connection, tuning);
  connection.run("UPDATE tunings SET finals_id = ? WHERE id = ?", finals_that_count(finals_by_date(connection, tuning)),
                 tuning);
}

}  // namespace cltune::db
