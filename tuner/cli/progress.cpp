#include "cli/progress.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cli/display.hpp"
#include "cli/log.hpp"
#include "core/outcome.hpp"
#include "core/values.hpp"
#include "platform/files.hpp"
#include "platform/host.hpp"

namespace cltune::cli {
namespace {

constexpr std::size_t bar_width = 20;
constexpr std::chrono::milliseconds bar_interval{50};
constexpr std::chrono::seconds line_interval{5};

std::string format_wait(std::chrono::duration<double> wait) {
  const auto seconds = static_cast<long>(std::ceil(wait.count()));
  if (seconds < 90) return fmt::format("{} s", seconds);
  return seconds < 5400 ? fmt::format("{} min", (seconds + 30) / 60) : fmt::format("{:.1f} h", wait.count() / 3600);
}

std::string describe(const Progress& progress) {
  std::string text =
      std::to_string(progress.measured) + (progress.planned ? fmt::format("/{}", *progress.planned) : "");
  if (progress.planned == progress.measured) {
    text += "  finals";
  } else if (progress.time_left) {
    text += fmt::format("  {} left", format_wait(*progress.time_left));
  }
  if (progress.best) text += fmt::format("  best {}  {}", format_time(progress.best_ms), to_text(*progress.best));
  return text;
}

}  // namespace

ProgressDisplay::ProgressDisplay(bool quiet)
    : bar_(!quiet && terminal_width() && environment("TERM") != "dumb"), shown_(std::chrono::steady_clock::now()) {}

void ProgressDisplay::operator()(const Progress& progress) {
  const std::string device = progress.models > 1 ? progress.device + ": " : "";
  log::detail(fmt::format("{}[{}] {}: {}", device, progress.measured, to_text(progress.parameters),
                          progress.time_ms ? format_time(*progress.time_ms) : keyword(progress.status)));
  const auto now = std::chrono::steady_clock::now();
  const bool due =
      bar_ ? now - shown_ >= bar_interval || progress.planned == progress.measured : now - shown_ >= line_interval;
  if (!due) return;
  shown_ = now;
  if (!bar_) return log::note(device + "Measured " + describe(progress));
  std::string bar(bar_width, '-');
  if (progress.planned)
    std::fill_n(bar.begin(), std::min(bar_width, bar_width * progress.measured / *progress.planned), '#');
  log::status_line(
      fmt::format("[{}] {}{}", bar, device, describe(progress)).substr(0, terminal_width().value_or(80) - 1));
}

}  // namespace cltune::cli
