#include "core/steadiness.hpp"

#include <fmt/core.h>

#include "support/text.hpp"

namespace cltune {
namespace {

std::vector<std::string> disturbances_of(const Steadiness& run) {
  std::vector<std::string> found;
  if (run.swing > least_disturbing_swing) found.push_back(fmt::format("its speed varied by {:.2f}x", run.swing));
  if (run.stalled >= 0.01) found.push_back(fmt::format("{:.0f}% of the samples stalled", 100 * run.stalled));
  if (run.delayed >= 0.02)
    found.push_back(fmt::format("{:.0f}% of the launches waited, as if for another process", 100 * run.delayed));
  if (!run.throttling.empty()) {
    found.push_back(fmt::format("it throttled for {} (its clock went from {} to {} MHz)", run.throttling,
                                run.most_clock_mhz.value_or(0), run.least_clock_mhz.value_or(0)));
  }
  return found;
}

}  // namespace

bool is_disturbed(const Steadiness& steadiness) { return !disturbances_of(steadiness).empty(); }

std::vector<std::string> caveats_of(const Steadiness& steadiness) {
  std::vector<std::string> caveats;
  if (!steadiness.steady) {
    caveats.push_back("DISTURBED: the device was not steady: " + join(disturbances_of(steadiness), "; ") + ".");
    caveats.emplace_back("Times from outside the finals may be too high or too low. A forced run measures them again.");
  }
  if (steadiness.host_clock) {
    caveats.emplace_back(
        "HOST CLOCK: the driver's profiling clock does not work, so the times include the cost of a launch on the "
        "host.");
  }
  return caveats;
}

Json to_json(const Steadiness& steadiness) {
  const auto& [steady, swing, stalled, delayed, measured_again, least_mhz, most_mhz, throttling, host_clock] =
      steadiness;
  return Json::Object{{"steady", steady},
                      {"swing", swing},
                      {"stalled", stalled},
                      {"delayed", delayed},
                      {"measured_again", measured_again},
                      {"clock_mhz", least_mhz && most_mhz ? Json(std::vector{*least_mhz, *most_mhz}) : Json()},
                      {"throttling", throttling},
                      {"timer", host_clock ? "host" : "device"}};
}

}  // namespace cltune
