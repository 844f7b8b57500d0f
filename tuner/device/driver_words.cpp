#include "device/driver_words.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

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

// A kernel's report is "ptxas info : Compiling entry function 'k' for 'sm_90'", "ptxas info : Function properties for
// k", "8 bytes stack frame, 8 bytes spill stores, 8 bytes spill loads" and "ptxas info : Used 32 registers, ...". The
// properties of the functions that it calls follow, and their spills count as its own.
std::map<std::string, AssemblerReport> assembler_reports(std::string& log, bool removes_them) {
  std::map<std::string, AssemblerReport> reports;
  std::vector<std::string> others;
  std::string kernel;
  bool awaits_spills = false;
  for (const std::string& line : split(log, '\n')) {
    const auto number_before = [&](std::string_view words) {
      const std::size_t end = line.find(words);
      if (end == std::string::npos || end == 0) return std::optional<std::int64_t>();
      const std::size_t begin = line.rfind(' ', end - 1) + 1;
      return parse_number<std::int64_t>(line.substr(begin, end - begin));
    };
    const auto spilled = awaits_spills ? number_before(" bytes spill stores") : std::nullopt;
    if (!line.starts_with("ptxas info") && !spilled) {
      others.push_back(line);
    } else if (line.find("Compiling entry function '") != std::string::npos) {
      kernel = split(line, '\'')[1];
    } else if (line.find("Function properties for ") != std::string::npos) {
      awaits_spills = true;
    } else if (spilled) {
      reports[kernel].spill_bytes = reports[kernel].spill_bytes.value_or(0) + *spilled;
      awaits_spills = false;
    } else if (const auto registers = number_before(" registers")) {
      reports[kernel].registers = registers;
      reports[kernel].barriers = number_before(" barriers").value_or(0);
    }
  }
  if (removes_them && !kernel.empty()) log = trim(join(others, "\n"));
  return reports;
}

std::optional<std::pair<std::uint64_t, std::uint64_t>> excess_of_local_memory(const std::string& log) {
  constexpr std::string_view words = " uses too much shared data (0x";
  for (const std::string& line : split(log, '\n')) {
    const std::size_t used = line.find(words);
    const std::size_t most = line.rfind("0x");
    if (!line.starts_with("ptxas error") || used == std::string::npos) continue;
    return std::pair(std::strtoull(&line[used + words.size()], nullptr, 16), std::strtoull(&line[most], nullptr, 16));
  }
  return std::nullopt;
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
