#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cltune {

/// How each enumerator is spelt in files, the database and output. Specialise it with a `names` array, in the
/// enumerators' order.
template <class Enum>
struct Keywords;

template <class Enum>
std::string keyword(Enum value) {
  return Keywords<Enum>::names.at(static_cast<std::size_t>(value));
}

template <class Enum>
std::vector<std::string> all_keywords() {
  return {Keywords<Enum>::names.begin(), Keywords<Enum>::names.end()};
}

template <class Enum>
std::optional<Enum> parse_keyword(std::string_view word) {
  for (std::size_t k = 0; k < Keywords<Enum>::names.size(); ++k) {
    if (word == Keywords<Enum>::names[k]) return static_cast<Enum>(k);
  }
  return std::nullopt;
}

}  // namespace cltune
