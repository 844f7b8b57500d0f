// How often the advice list_end is right, on recorded tables whose lists are cut short at random.
//
//   bench_list_ends TABLE.csv...
//
// Advice is right if putting that list's missing values back gains at least 1%. Where a list was not cut, the table
// cannot tell, so such advice does not count.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/values.hpp"
#include "formats/table.hpp"
#include "support/random.hpp"
#include "tuning/findings.hpp"

namespace {

using namespace cltune;

constexpr int cuts_of_a_table = 1000;

struct Tally {
  int given = 0;
  int right = 0;
  int due = 0;  // The winner is at a cut end, and the missing values would gain.
};

ResultTable whole_table(const std::string& path) {
  const std::vector<NamedResult> results = formats::read_table(path);
  std::map<std::string, std::set<Value>> lists;
  for (const NamedResult& result : results) {
    for (const auto& [name, value] : result.parameters) lists[name].insert(value);
  }
  ResultTable table;
  for (const auto& list : lists) table.lists.emplace_back(list.second.begin(), list.second.end());
  for (const NamedResult& result : results) {
    ResultTable::Row& row = table.rows.emplace_back(ResultTable::Row{.score = result.objective});
    for (const auto& [name, value] : result.parameters)
      row.configuration.push_back(
          static_cast<std::uint32_t>(std::distance(lists[name].begin(), lists[name].find(value))));
  }
  return table;
}

void cut_and_judge(const ResultTable& whole, const std::set<ValueIndices>& valid, Random& random, Tally& tally) {
  ResultTable cut;
  std::vector<std::uint32_t> firsts;
  for (const auto& list : whole.lists) {
    const std::size_t kept = list.size() > 2 && random.below(2) == 0 ? 2 + random.below(list.size() - 2) : list.size();
    const auto first =
        list.begin() + firsts.emplace_back(static_cast<std::uint32_t>(random.below(2) * (list.size() - kept)));
    cut.lists.emplace_back(first, first + static_cast<std::ptrdiff_t>(kept));
  }
  double best = HUGE_VAL;
  ValueIndices winner;
  std::vector<double> best_beyond(whole.lists.size(), HUGE_VAL);
  for (ResultTable::Row row : whole.rows) {
    const ValueIndices configuration = row.configuration;
    std::vector<std::size_t> outside;
    for (std::size_t k = 0; k < firsts.size(); ++k) {
      if ((row.configuration[k] -= firsts[k]) >= cut.lists[k].size()) outside.push_back(k);
    }
    const double score = row.score.value_or(HUGE_VAL);
    if (outside.size() == 1) best_beyond[outside[0]] = std::min(best_beyond[outside[0]], score);
    if (!outside.empty()) continue;
    if (score < best) std::tie(best, winner, cut.winner) = std::tie(score, configuration, row.configuration);
    cut.rows.push_back(std::move(row));
  }
  if (winner.empty()) return;
  cut.allows_instead = [&](std::size_t parameter, const Value& value) {
    ValueIndices other = winner;
    other[parameter] =
        static_cast<std::uint32_t>(std::ranges::find(whole.lists[parameter], value) - whole.lists[parameter].begin());
    return valid.contains(other);
  };
  for (const ListEnd& end : list_ends(cut, promising_gain)) {
    ++tally.given;
    tally.right += static_cast<int>(1.01 * best_beyond[end.parameter] < best);
  }
  for (std::size_t k = 0; k < firsts.size(); ++k) {
    const bool is_at_the_cut = cut.winner[k] == (firsts[k] > 0 ? 0 : cut.lists[k].size() - 1);
    tally.due += static_cast<int>(is_at_the_cut && 1.01 * best_beyond[k] < best);
  }
}

void show(const std::string& name, Tally tally) {
  fmt::print("{}: {} of {} are right ({:.0f}%), of {} that were due\n", name, tally.right, tally.given,
             100.0 * tally.right / std::max(tally.given, 1), tally.due);
}

}  // namespace

int main(int argc, char** argv) try {
  Random random(20);
  Tally all;
  for (int k = 1; k < argc; ++k) {
    const ResultTable whole = whole_table(argv[k]);
    std::set<ValueIndices> valid;
    for (const auto& row : whole.rows) valid.insert(row.configuration);
    Tally tally;
    for (int cut = 0; cut < cuts_of_a_table; ++cut) cut_and_judge(whole, valid, random, tally);
    show(argv[k], tally);
    all = {all.given + tally.given, all.right + tally.right, all.due + tally.due};
  }
  show("All", all);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
