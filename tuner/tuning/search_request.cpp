#include "tuning/search_request.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "support/text.hpp"

namespace cltune {
namespace {

std::optional<std::uint64_t> requested_budget(const SearchRequest& request, std::optional<std::uint64_t> valid) {
  if (!request.fraction || !valid) return request.count;
  // The margin keeps 0.07 of 100 at 7, although the product is a little more.
  const double share = std::ceil(*request.fraction * static_cast<double>(*valid) * (1 - 1e-12));
  const auto count = static_cast<std::uint64_t>(std::clamp(share, 1.0, 0x1p63));
  return std::min(count, request.count.value_or(count));
}

}  // namespace

std::string apply_search_request(const Space& space, std::optional<std::uint64_t> valid,
                                 std::optional<std::uint64_t>& budget,
                                 std::optional<std::chrono::duration<double>>& time, std::string& strategy) {
  const SearchRequest& request = space.search;
  std::vector<std::string> taken;
  std::vector<std::string> sentences;
  if (!budget && !time && strategy != "exhaustive") {
    budget = requested_budget(request, valid);
    if (budget) taken.push_back(fmt::format("options.budget {}", *budget));
    if (request.seconds) {
      time.emplace(*request.seconds);
      taken.push_back(fmt::format("options.time {:g}", *request.seconds));
    }
    if (request.fraction && !valid) {
      sentences.emplace_back("The file's ConfigurationFraction is ignored, as the space is too large to count.");
    }
  } else if (request.count || request.fraction || request.seconds) {
    sentences.emplace_back("The options given replace the file's Budget.");
  }
  if (!request.strategy.empty() && strategy != request.strategy) {
    if (!strategy.empty()) {
      sentences.emplace_back("options.strategy replaces the file's Search.");
    } else if (request.strategy == "exhaustive" && !valid) {
      sentences.emplace_back("The file's Search is ignored, as the space is too large to list.");
    } else {
      strategy = request.strategy;
      taken.push_back("options.strategy " + strategy);
    }
  }
  if (!taken.empty()) sentences.insert(sentences.begin(), fmt::format("Using {}, as the file asks.", join(taken, " ")));
  return join(sentences, " ");
}

}  // namespace cltune
