#include "cli/log.hpp"

#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <cstdio>

#include "base/files.hpp"

namespace cltune::cli::log {
namespace {

bool status_shown = false;

spdlog::logger& logger() {
  static const auto instance = spdlog::stderr_color_mt(
      "cltune", environment("NO_COLOR") ? spdlog::color_mode::never : spdlog::color_mode::automatic);
  return *instance;
}

void write(spdlog::level::level_enum level, const std::string& text) {
  if (!logger().should_log(level)) return;
  status_line("");
  logger().set_pattern(level >= spdlog::level::warn ? "%^%l:%$ %v" : "%v");
  logger().log(level, spdlog::string_view_t(text));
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
  if (status_shown || !text.empty()) std::fprintf(stderr, "\r%s\x1b[K", text.c_str());
  status_shown = !text.empty();
}

}  // namespace cltune::cli::log
