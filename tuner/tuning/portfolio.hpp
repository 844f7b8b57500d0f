#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include <cltune/types.hpp>

/// Chooses the problems to measure in a range of sizes, and the configurations to measure there.
namespace cltune {

/// The least and the greatest value of each size that varies.
using SizeRanges = std::map<std::string, std::pair<std::int64_t, std::int64_t>>;

/// The configurations that a range asks for at one problem.
struct Shortlist {
  std::vector<Parameters> configurations;  ///< Those that are valid there are measured first.
  bool then_search = true;
  bool another_search_follows = false;
};

/// The problem at `position` in an endless sequence, any start of which covers the ranges evenly on a logarithmic
/// scale. It begins with the largest and the smallest problem. Sizes are rounded to `bits` significant bits.
Problem problem_in(const SizeRanges& ranges, Problem others, std::size_t position, int bits);

/// For each correct configuration at one problem, how many times worse it is than the best.
using Losses = std::map<Parameters, double>;

/// The candidate that is farthest from the `searched` problems. A distance counts for more where no configuration is
/// good at both of the nearest two, since a winner that is yet to be found is likely to lie between them.
std::vector<Problem>::iterator least_like(std::vector<Problem>& candidates, const std::map<Problem, Losses>& searched);

/// The losses, with each made a little larger for every better configuration of the same kind.
Losses favouring_variety(const Losses& losses, const std::function<std::string(const Parameters&)>& kind_of);

/// At most `count` configurations: each problem's best, then each problem's best of the rest, and so on.
std::vector<Parameters> leaders_in_turn(const std::vector<Losses>& problems, std::size_t count);

/// At most `count` configurations such that the best of them loses little at each problem. The first is the best one to
/// have alone, and each further one helps most where those before it do badly.
std::vector<Parameters> choose_portfolio(const std::vector<Losses>& problems, std::size_t count);

}  // namespace cltune
