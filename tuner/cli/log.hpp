#pragma once

#include <string>

/// Messages for people, on standard error.
namespace cltune::cli::log {

/// `verbose` adds detail; `quiet` leaves only warnings and errors.
void configure(bool verbose, bool quiet);

void detail(const std::string& text);
void note(const std::string& text);
void warning(const std::string& text);
void error(const std::string& text);

/// Shows `text` on the terminal's last line, until the next message erases it. Passing "" erases the line.
void status_line(const std::string& text);

}  // namespace cltune::cli::log
