#include "device/driver_words.hpp"

#include <algorithm>
#include <array>

#include "support/text.hpp"

namespace cltune {

bool shows(const std::string& output, DriverSign sign) {
  constexpr std::array<std::pair<DriverSign, const char*>, 21> words{{
      {DriverSign::exhaustion, "bad_alloc"},
      {DriverSign::exhaustion, "ERROR: out of memory"},
      {DriverSign::exhaustion, "Cannot allocate memory"},
      {DriverSign::exhaustion, "No space left on device"},
      {DriverSign::exhaustion, "Disk quota exceeded"},
      {DriverSign::exhaustion, "Too many open files"},
      {DriverSign::exhaustion, "Resource temporarily unavailable"},
      {DriverSign::too_much_local_memory, "fit to the local memory"},
      {DriverSign::typo, "undeclared "},
      {DriverSign::typo, "unknown type name"},
      {DriverSign::typo, "implicit declaration"},
      {DriverSign::typo, "no member named"},
      {DriverSign::typo, "is undefined"},
      {DriverSign::typo, "file not found"},
      {DriverSign::typo, "expected '"},
      {DriverSign::typo, "expected expression"},
      {DriverSign::typo, "expected identifier"},
      {DriverSign::typo, "extraneous "},
      {DriverSign::typo, "has no member"},
      {DriverSign::typo, "could not open source file"},
      {DriverSign::typo, "error: expected a"},
  }};
  return std::any_of(words.begin(), words.end(), [&](const auto& entry) {
    return entry.first == sign && output.find(entry.second) != std::string::npos;
  });
}

std::string first_error(const std::string& log) {
  constexpr std::size_t longest = 300;
  for (const auto& line : split(log, '\n')) {
    if (lower_case(line).find("error") != std::string::npos) return line.substr(0, longest);
  }
  return first_line(log).substr(0, longest);
}

std::string advice_on_host_code(const std::string& source) {
  const auto has = [&](const char* text) { return source.find(text) != std::string::npos; };
  const bool has_host_code = (has("<<<") || has(" main(") || has("cudaMalloc")) && !has("__CUDACC_RTC__");
  return has_host_code ? "NVRTC builds no host code, so put that and its includes inside #ifndef __CUDACC_RTC__." : "";
}

// PoCL puts _cl_ before a name that a built-in function has too, such as `length`.
std::string argument_name_in_source(const std::string& reported) {
  return reported.substr(reported.starts_with("_cl_") ? 4 : 0);
}

}  // namespace cltune
