#include "report/cause.hpp"

#include <cctype>

#include "core/outcome.hpp"

namespace cltune::report {

std::string cause_pattern(Status status, std::string_view detail) {
  std::string pattern = keyword(status).append(detail.substr(0, detail.find('\n')));
  std::erase_if(pattern, [](unsigned char c) { return std::isdigit(c) != 0 || c == '.' || c == ',' || c == '-'; });
  return pattern;
}

}  // namespace cltune::report
