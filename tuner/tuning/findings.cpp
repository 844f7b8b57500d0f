#include "tuning/findings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "core/objective.hpp"
#include "core/values.hpp"

namespace cltune {
namespace {

using Row = ResultTable::Row;

constexpr std::size_t leaders_compared = 5;
constexpr std::size_t least_results_on_a_side = 3;
constexpr double notable_factor = 1.25;

// For each value of a parameter, the best few scores with it, ascending.
std::vector<std::vector<double>> leaders_by_value(const ResultTable& table, std::size_t parameter) {
  std::vector<std::vector<double>> leaders(table.lists[parameter].size());
  for (const Row& row : table.rows) {
    if (!row.score) continue;
    std::vector<double>& scores = leaders[row.configuration[parameter]];
    scores.insert(std::ranges::upper_bound(scores, *row.score), *row.score);
    scores.resize(std::min(scores.size(), leaders_compared));
  }
  return leaders;
}

// The positions of a list's amounts, ascending. 0 is no amount, since it switches something off or leaves it to the
// driver, and a list such as 0, 1, 2 numbers its choices.
std::vector<std::uint32_t> amounts_in(const std::vector<Value>& list) {
  std::vector<std::uint32_t> positions;
  for (std::uint32_t k = 0; k < list.size(); ++k) {
    const auto number = std::holds_alternative<bool>(list[k]) ? std::nullopt : number_of(list[k]);
    if (!number || *number < 0) return {};
    if (*number > 0) positions.push_back(k);
  }
  std::ranges::sort(positions, {}, [&](std::uint32_t k) { return number_of(list[k]); });
  const bool numbers_choices = positions.size() < list.size() && !positions.empty() &&
                               number_of(list[positions.back()]) == static_cast<double>(positions.size());
  return numbers_choices ? std::vector<std::uint32_t>() : positions;
}

double quantile(std::vector<double> values, double share) {
  const auto place = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, place);
  return *place;
}

// The value with which the most results have a trait, less those that lack it.
std::optional<std::pair<std::size_t, Value>> cause_among(const ResultTable& table, const std::vector<const Row*>& with,
                                                         const std::vector<const Row*>& without) {
  std::optional<std::pair<std::size_t, Value>> cause;
  std::ptrdiff_t most = 0;
  for (std::size_t parameter = 0; parameter < table.lists.size(); ++parameter) {
    std::vector<std::ptrdiff_t> balance(table.lists[parameter].size());
    for (const Row* row : with) ++balance[row->configuration[parameter]];
    for (const Row* row : without) --balance[row->configuration[parameter]];
    balance[table.winner[parameter]] = 0;
    const auto best = std::ranges::max_element(balance);
    if (*best > most) cause = {parameter, table.lists[parameter][best - balance.begin()]};
    most = std::max(most, *best);
  }
  return cause;
}

}  // namespace

std::optional<Value> next_in_pattern(const std::vector<Value>& values) {
  const auto from_the_end = [&](std::size_t k) {
    return number_of(values.end()[-1 - static_cast<std::ptrdiff_t>(k)]).value();
  };
  const auto are_close = [](double a, double b) { return std::abs(a - b) <= 1e-9 * std::abs(a); };
  const double last = from_the_end(0);
  const double before = from_the_end(1);
  const bool has_three = values.size() > 2;
  const auto is_doubling = [](double a, double b) { return a == 2 * b || b == 2 * a; };
  const auto is_power_of_two = [](double a) { return a > 0 && a == std::exp2(std::round(std::log2(a))); };
  double next = 2 * last - before;
  if (has_three && are_close(last - before, before - from_the_end(2))) {
    // 4, 6, 8 goes on with 12 if it has begun with 3.
    if (values.size() > 3 && is_doubling(last, from_the_end(2)) && is_doubling(before, from_the_end(3)))
      next = before * last / from_the_end(2);
  } else if (is_doubling(last, before) || (has_three ? are_close(last / before, before / from_the_end(2))
                                                     : is_power_of_two(last) && is_power_of_two(before))) {
    next = last * last / before;
  } else if (has_three && is_doubling(last, from_the_end(2))) {
    next = before * last / from_the_end(2);
  }
  if (next <= 0 || next > 1e15) return std::nullopt;
  if (std::holds_alternative<double>(values.back())) return std::stod(fmt::format("{:.12g}", next));
  return are_close(next, std::round(next)) ? std::optional<Value>(std::int64_t{std::llround(next)}) : std::nullopt;
}

std::vector<ListEnd> list_ends(const ResultTable& table, double least_gain) {
  std::vector<ListEnd> ends;
  for (std::size_t parameter = 0; parameter < table.lists.size(); ++parameter) {
    std::vector<std::uint32_t> order = amounts_in(table.lists[parameter]);
    if (order.size() < 2) continue;
    if (order.front() == table.winner[parameter]) std::ranges::reverse(order);
    if (order.back() != table.winner[parameter]) continue;
    const auto leaders = leaders_by_value(table, parameter);
    const std::vector<double>& at_the_end = leaders[order.back()];
    const std::vector<double>& beside = leaders[order.end()[-2]];
    if (at_the_end.empty() || beside.empty()) continue;
    // One lucky result is no slope, and neither is a last step down after one up.
    const std::size_t count = std::min(at_the_end.size(), beside.size());
    double log_gain = 0;
    for (std::size_t k = 0; k < count; ++k) log_gain += std::log(times_worse(beside[k], at_the_end[k]));
    const double gain = times_worse(beside.front(), at_the_end.front());
    const bool has_risen =
        order.size() > 2 && !leaders[order.end()[-3]].empty() && leaders[order.end()[-3]].front() < beside.front();
    if (gain < least_gain || std::exp(log_gain / static_cast<double>(count)) < least_gain || has_risen) continue;
    std::vector<Value> values;
    values.reserve(order.size());
    for (const std::uint32_t position : order) values.push_back(table.lists[parameter][position]);
    if (const auto next = next_in_pattern(values); next && table.allows_instead(parameter, *next))
      ends.push_back({parameter, values.end()[-2], *next, gain});
  }
  std::ranges::stable_sort(ends, std::greater(), &ListEnd::gain);
  return ends;
}

std::vector<IdleParameter> idle_parameters(const ResultTable& table, double tolerance) {
  std::vector<IdleParameter> idle;
  for (std::size_t parameter = 0; parameter < table.lists.size(); ++parameter) {
    const auto leaders = leaders_by_value(table, parameter);
    if (leaders.size() < 2 || std::ranges::any_of(leaders, [](const auto& scores) { return scores.empty(); })) continue;
    const auto [best, worst] =
        std::ranges::minmax_element(leaders, {}, [](const auto& scores) { return scores.front(); });
    if (times_worse(worst->front(), best->front()) > 1 + tolerance) continue;
    // Each result is compared with the first that differs from it in this parameter alone.
    std::unordered_map<ValueIndices, const Row*, ValueIndicesHash> firsts;
    std::vector<double> differences;
    bool decides_a_failure = false;
    for (const Row& row : table.rows) {
      ValueIndices others = row.configuration;
      others[parameter] = 0;
      const Row& first = *firsts.try_emplace(std::move(others), &row).first->second;
      decides_a_failure |= first.score.has_value() != row.score.has_value();
      if (&first != &row && first.score && row.score)
        differences.push_back(times_worse(std::max(*first.score, *row.score), std::min(*first.score, *row.score)) - 1);
    }
    if (decides_a_failure || differences.size() < std::max(leaders.size() - 1, least_results_on_a_side)) continue;
    if (quantile(differences, 0.5) <= tolerance && quantile(differences, 0.8) <= 2 * tolerance)
      idle.push_back({parameter, differences.size(), quantile(differences, 0.5)});
  }
  return idle;
}

std::optional<Suspicion> suspicion_of(const ResultTable& table,
                                      const std::function<std::optional<bool>(const Resources&)>& has_trait) {
  std::vector<const Row*> with;
  std::vector<const Row*> without;
  for (const Row& row : table.rows) {
    const std::optional<bool> has = row.score ? has_trait(row.resources) : std::nullopt;
    if (has == true && row.configuration == table.winner) return std::nullopt;
    if (has) (*has ? with : without).push_back(&row);
  }
  if (std::min(with.size(), without.size()) < least_results_on_a_side) return std::nullopt;
  const auto score_of = [](const Row* row) { return row->score.value_or(0); };
  std::ranges::sort(with, {}, score_of);
  std::ranges::sort(without, {}, score_of);
  // Of all pairs of a result with the trait and one without, the first must be the slower in three of four.
  double slower = 0;
  for (const Row* row : with)
    slower += static_cast<double>(std::ranges::lower_bound(without, score_of(row), {}, score_of) - without.begin());
  const Row* example = with[with.size() / 2];
  const double factor = times_worse(score_of(example), score_of(without[without.size() / 2]));
  if (factor < notable_factor || slower < 0.75 * static_cast<double>(with.size() * without.size())) return std::nullopt;
  return Suspicion{with.size(), without.size(), factor, example, cause_among(table, with, without)};
}

}  // namespace cltune
