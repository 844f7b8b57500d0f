#include "tuning/portfolio.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "core/values.hpp"

namespace cltune {
namespace {

// What counts for a problem at which no chosen configuration has a result.
constexpr double uncovered_loss = 100;
// Once no configuration helps anywhere, this picks those that are good on average.
constexpr double weight_of_own_losses = 1e-3;
constexpr double penalty_for_a_repeat = 1.06;
// The bounds on how much two problems count as disagreeing, in the logarithm of a loss. Less is noise.
constexpr double least_disagreement = 0.02;
constexpr double most_disagreement = 0.2;

// What the best compromise between two problems loses.
double disagreement(const Losses& one, const Losses& other) {
  double least = most_disagreement;
  for (const auto& [parameters, loss] : one) {
    if (const auto found = other.find(parameters); found != other.end())
      least = std::min(least, std::log(std::max(loss, found->second)));
  }
  return std::max(least, least_disagreement);
}

std::multimap<double, Parameters> in_order(const Losses& losses) {
  std::multimap<double, Parameters> ordered;
  for (const auto& [parameters, loss] : losses) ordered.emplace(loss, parameters);
  return ordered;
}

// The digits of `index` in `base`, mirrored at the point: a coordinate of Halton's sequence.
double radical_inverse(std::size_t index, std::size_t base) {
  double fraction = 0;
  for (double unit = 1; index > 0; index /= base) {
    unit /= static_cast<double>(base);
    fraction += unit * static_cast<double>(index % base);
  }
  return fraction;
}

}  // namespace

Problem problem_in(const SizeRanges& ranges, Problem others, std::size_t position, int bits) {
  constexpr std::array<std::size_t, 6> bases{2, 3, 5, 7, 11, 13};
  std::size_t dimension = 0;
  for (const auto& [name, range] : ranges) {
    const auto [least, most] = range;
    std::int64_t& size = others[name] = position == 0 ? most : least;
    if (position < 2) continue;
    const double low = std::log1p(static_cast<double>(least));
    const double share = radical_inverse(position - 1, bases.at(dimension++));
    const double exact = std::expm1(low + share * (std::log1p(static_cast<double>(most)) - low));
    const double step = std::max(1.0, std::exp2(std::floor(std::log2(exact + 1)) + 1 - bits));
    size = std::clamp<std::int64_t>(std::llround(std::round(exact / step) * step), least, most);
  }
  return others;
}

std::vector<Problem>::iterator least_like(std::vector<Problem>& candidates, const std::map<Problem, Losses>& searched) {
  std::vector<double> unlikeness;
  for (const Problem& candidate : candidates) {
    std::multimap<double, const Losses*> near;
    for (const auto& [problem, losses] : searched) near.emplace(shape_distance(problem, candidate), &losses);
    if (near.size() < 2) break;
    const auto& [distance, nearest] = *near.begin();
    unlikeness.push_back(distance * std::sqrt(disagreement(*nearest, *std::next(near.begin())->second)));
  }
  return candidates.begin() + (std::ranges::max_element(unlikeness) - unlikeness.begin());
}

Losses favouring_variety(const Losses& losses, const std::function<std::string(const Parameters&)>& kind_of) {
  Losses varied;
  std::map<std::string, int> repeats;
  for (const auto& [loss, parameters] : in_order(losses))
    varied[parameters] = loss * std::pow(penalty_for_a_repeat, repeats[kind_of(parameters)]++);
  return varied;
}

std::vector<Parameters> leaders_in_turn(const std::vector<Losses>& problems, std::size_t count) {
  std::vector<std::multimap<double, Parameters>> rest;
  std::transform(problems.begin(), problems.end(), std::back_inserter(rest), in_order);
  std::vector<Parameters> chosen;
  for (std::size_t turn = 0; turn < count * rest.size() && chosen.size() < count; ++turn) {
    auto& own = rest[turn % rest.size()];
    if (own.empty()) continue;
    chosen.push_back(own.begin()->second);
    for (auto& other : rest) std::erase_if(other, [&](const auto& entry) { return entry.second == chosen.back(); });
  }
  return chosen;
}

std::vector<Parameters> choose_portfolio(const std::vector<Losses>& problems, std::size_t count) {
  std::set<Parameters> candidates;
  for (const auto& losses : problems) {
    for (const auto& entry : losses) candidates.insert(entry.first);
  }
  const auto loss_of = [](const Losses& losses, const Parameters& parameters) {
    const auto found = losses.find(parameters);
    return found == losses.end() ? uncovered_loss : std::min(found->second, uncovered_loss);
  };
  std::vector<Parameters> chosen;
  std::vector<double> least(problems.size(), uncovered_loss);
  while (chosen.size() < count && !candidates.empty()) {
    std::pair best(HUGE_VAL, candidates.begin());
    for (auto candidate = candidates.begin(); candidate != candidates.end(); ++candidate) {
      double total = 0;
      for (std::size_t k = 0; k < problems.size(); ++k) {
        const double loss = loss_of(problems[k], *candidate);
        total += std::log(std::min(loss, least[k])) + weight_of_own_losses * std::log(loss);
      }
      if (total < best.first) best = {total, candidate};
    }
    for (std::size_t k = 0; k < problems.size(); ++k) least[k] = std::min(least[k], loss_of(problems[k], *best.second));
    chosen.push_back(std::move(candidates.extract(best.second).value()));
  }
  return chosen;
}

}  // namespace cltune
