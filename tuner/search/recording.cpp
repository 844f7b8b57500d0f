#include "search/recording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <utility>

#include <cltune/error.hpp>

#include "core/values.hpp"

namespace cltune {
namespace {

// Builds a table's rows on a simulated clock.
class SimulatedBuilders {
 public:
  SimulatedBuilders(const Recording& recording, const std::vector<NamedResult>& rows, std::size_t count,
                    ProposalQueue& proposals)
      : recording_(recording), rows_(rows), count_(std::max<std::size_t>(count, 1)), proposals_(proposals) {}

  bool has_built(const ValueIndices& configuration) { return build_of(configuration).state == State::built; }

  /// The time of the configuration's build, which is reported only once.
  double take_build_ms(const ValueIndices& configuration) {
    Build& build = build_of(configuration);
    return std::exchange(build.is_reported, true) ? 0 : build.ms;
  }

  /// Replaces the configurations that are waiting for a builder.
  void queue(std::deque<ValueIndices> configurations, double now_ms) {
    queue_ = std::move(configurations);
    begin_builds(now_ms);
  }

  /// When a build next ends, or has taken a little longer than `long_ms`.
  double next_event_ms(double now_ms, double long_ms) const {
    double next_ms = building_.empty() ? HUGE_VAL : building_.begin()->first;
    for (const auto& [end_ms, build] : building_) {
      if (const double at_ms = end_ms - build->ms + long_ms + 1; at_ms > now_ms) next_ms = std::min(next_ms, at_ms);
    }
    return next_ms;
  }

  /// Returns the news of the builds that have ended by then, or are under way.
  std::vector<BuildNews> work_until(double now_ms) {
    std::vector<BuildNews> news;
    while (!building_.empty() && building_.begin()->first <= now_ms) {
      const auto ended = building_.extract(building_.begin());
      Build& build = *ended.mapped();
      build.state = State::built;
      const Resources& all = rows_[build.row].resources;
      news.push_back({build.key, build.ms, true, {.registers = all.registers, .spill_bytes = all.spill_bytes}});
      begin_builds(ended.key());
    }
    for (const auto& [end_ms, build] : building_) news.push_back({build->key, build->ms - (end_ms - now_ms)});
    return news;
  }

  double spent_ms(double now_ms) const {
    double total_ms = begun_ms_;
    for (const auto& build : building_) total_ms -= build.first - now_ms;
    return total_ms;
  }

 private:
  enum class State : std::uint8_t { unbuilt, building, built };

  struct Build {
    std::string key;
    std::size_t row = 0;  // The first that needed it.
    double ms = 0;
    State state = State::unbuilt;
    bool is_reported = false;
  };

  Build& build_of(const ValueIndices& configuration) {
    const std::string& key = proposals_.keys_of(configuration).build;
    if (const auto found = builds_.find(key); found != builds_.end()) return found->second;
    const std::size_t row = recording_.row_of(configuration);
    return builds_[key] = {key, row, rows_[row].build_ms.value_or(0)};
  }

  void begin_builds(double now_ms) {
    for (; !queue_.empty() && building_.size() < count_; queue_.pop_front()) {
      Build& build = build_of(queue_.front());
      if (build.state != State::unbuilt) continue;
      build.state = State::building;
      building_.emplace(now_ms + build.ms, &build);
      begun_ms_ += build.ms;
    }
  }

  const Recording& recording_;
  const std::vector<NamedResult>& rows_;
  std::size_t count_;
  ProposalQueue& proposals_;
  std::unordered_map<std::string, Build> builds_;
  std::deque<ValueIndices> queue_;
  std::multimap<double, Build*> building_;  // By the time at which each ends.
  double begun_ms_ = 0;
};

// Moves the started configurations that are forecast to the front. Returns the started ones, and then the rest.
std::deque<ValueIndices> order_builds(std::deque<ValueIndices>& started, const std::vector<ValueIndices>& forecast) {
  std::deque<ValueIndices> wanted;
  std::ptrdiff_t moved = 0;
  for (const auto& configuration : forecast) {
    if (std::erase(started, configuration) > 0) {
      started.insert(started.begin() + moved++, configuration);
    } else {
      wanted.push_back(configuration);
    }
  }
  wanted.insert(wanted.begin(), started.begin(), started.end());
  return wanted;
}

}  // namespace

Recording::Recording(const std::vector<NamedResult>& rows, const std::string& origin) {
  if (rows.empty()) return;
  for (const auto& parameter : rows.front().parameters) names_.push_back(parameter.first);
  // Each pass goes row by row, since the rows are far too many for the processor's cache.
  std::vector<std::map<Value, std::uint32_t>> positions(names_.size());
  for (const auto& row : rows) {
    for (std::size_t p = 0; p < names_.size(); ++p) positions[p].try_emplace(row.parameters.at(names_[p]));
  }
  for (auto& of_parameter : positions) {
    auto& list = values_.emplace_back();
    for (auto& [value, position] : of_parameter) {
      position = static_cast<std::uint32_t>(list.size());
      list.push_back(value);
    }
  }
  std::vector<ValueIndices> configurations(rows.size(), ValueIndices(names_.size()));
  for (std::size_t k = 0; k < rows.size(); ++k) {
    for (std::size_t p = 0; p < names_.size(); ++p)
      configurations[k][p] = positions[p][rows[k].parameters.at(names_[p])];
  }
  for (std::size_t k = 0; k < rows.size(); ++k) {
    const auto [entry, added] = rows_.try_emplace(configurations[k], k);
    if (added) continue;
    throw InputError(
        fmt::format("{}: rows {} and {} below the heading both have {}; keep one, or move "
                    "the column that tells them apart before time_ms",
                    origin, entry->second + 1, k + 1, to_text(rows[k].parameters)));
  }
  sorted_ = std::move(configurations);
  std::ranges::sort(sorted_);
}

std::optional<ValueIndices> Recording::sample(Random& random) const {
  if (sorted_.empty()) return std::nullopt;
  return sorted_[random.below(sorted_.size())];
}

std::vector<Evaluation> replay(const Recording& recording, const std::vector<NamedResult>& rows,
                               ProposalQueue& proposals, Capacity capacity,
                               std::optional<std::chrono::duration<double>> time, Stop stop) {
  constexpr double launches_per_result = 3;
  SimulatedBuilders builders(recording, rows, capacity.builders, proposals);
  std::deque<ValueIndices> started;
  double now_ms = 0;
  std::vector<Evaluation> trace;
  const auto work_until = [&](double then_ms) {
    bool matters = false;
    for (const BuildNews& news : builders.work_until(now_ms = then_ms)) matters |= proposals.hear(news);
    return matters;
  };
  const auto top_up = [&] {
    stop.check();
    for (auto& configuration : proposals.top_up(capacity)) started.push_back(std::move(configuration));
    builders.queue(order_builds(started, proposals.forecast()), now_ms);
  };
  const auto first_built = [&] {
    return std::ranges::find_if(started, [&](const ValueIndices& one) { return builders.has_built(one); });
  };
  while (!proposals.has_settled() && !(time && now_ms >= 1000 * time->count())) {
    top_up();
    if (!proposals.awaits_results()) break;
    while (first_built() == started.end()) {
      if (work_until(builders.next_event_ms(now_ms, proposals.costs().outlying_ms())) && first_built() == started.end())
        top_up();
    }
    const ValueIndices configuration = *first_built();
    started.erase(first_built());
    const std::size_t row = recording.row_of(configuration);
    const Cost cost{builders.take_build_ms(configuration),
                    launches_per_result * std::max(rows[row].objective.value_or(0), 0.0)};
    work_until(now_ms + cost.run_ms);
    trace.push_back({row, now_ms / 1000, builders.spent_ms(now_ms) / 1000});
    proposals.answer(configuration, rows[row].objective, cost, rows[row].resources);
  }
  return trace;
}

}  // namespace cltune
