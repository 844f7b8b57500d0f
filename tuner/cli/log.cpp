#include "cli/log.hpp"

#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <array>
#include <cstdio>
#include <mutex>

#include "platform/host.hpp"
#include "support/text.hpp"

namespace cltune::cli::log {
namespace {

std::recursive_mutex output_mutex;
bool status_shown = false;

spdlog::logger& logger() {
  static const auto instance = spdlog::stderr_color_mt(
      "cltune", environment("NO_COLOR") ? spdlog::color_mode::never : spdlog::color_mode::automatic);
  return *instance;
}

// Rewrites the option names in a library message as flags: "options.guard_bytes" becomes "--guard-bytes".
std::string with_flags(std::string text) {
  constexpr std::array flags{std::pair("options.database", "--db"),
                             std::pair("options.device", "--device"),
                             std::pair("options.budget", "--budget"),
                             std::pair("options.timeout", "--timeout"),
                             std::pair("options.time", "--time"),
                             std::pair("options.strategy", "--strategy"),
                             std::pair("options.build_timeout", "--build-timeout"),
                             std::pair("options.force", "--force"),
                             std::pair("options.guard_bytes", "--guard-bytes")};
  for (const auto& [option, flag] : flags) {
    for (std::size_t at = 0; (at = text.find(option, at)) != std::string::npos; ++at) {
      // Replace whole words only, so that a path or a quoted name which contains an option's name is unchanged.
      const std::size_t end = at + std::string_view(option).size();
      const bool is_word =
          (at == 0 || text[at - 1] == ' ') &&
          (end == text.size() || text[end] == ' ' || text[end] == ':' || text[end] == ',' || text.substr(end) == ".");
      if (is_word) text.replace(at, end - at, flag);
    }
  }
  return text;
}

void write(spdlog::level::level_enum level, const std::string& text) {
  if (!logger().should_log(level)) return;
  const std::lock_guard lock(output_mutex);
  status_line("");
  logger().set_pattern(level >= spdlog::level::warn ? "%^%l:%$ %v" : "%v");
  logger().log(level, spdlog::string_view_t(printable(with_flags(text), /*keep_lines=*/true)));
}

}  // namespace

void configure(bool verbose, bool quiet) {
  logger().set_level(verbose ? spdlog::level::debug : quiet ? spdlog::level::warn : spdlog::level::info);
}

void detail(const std::string& text) { write(spdlog::level::debug, text); }
void note(const std::string& text) { write(spdlog::level::info, text); }
void warning(const std::string& text) { write(spdlog::level::warn, text); }
void error(const std::string& text) { write(spdlog::level::err, text); }

void status_line(const std::string& text) {
  const std::lock_guard lock(output_mutex);
  if (status_shown || !text.empty()) std::fprintf(stderr, "\r%s\x1b[K", printable(text).c_str());
  status_shown = !text.empty();
}

}  // namespace cltune::cli::log
