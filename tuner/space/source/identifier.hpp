#pragma once

#include <algorithm>
#include <cctype>
#include <string>
#include <string_view>

namespace cltune {

/// Whether a byte can be part of a name or a number in kernel source. Compilers also take '$' and letters in UTF-8.
inline bool is_word_character(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || c == '$' || byte > '\x7f';
}

/// Whether kernel source could use `text` as a name. A space's own names follow the stricter is_identifier.
inline bool is_source_identifier(std::string_view text) {
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text.front())) == 0 &&
         std::ranges::all_of(text, is_word_character);
}

/// "fir" for the CUDA kernel "filters::fir<4, float>".
inline std::string plain_kernel_name(std::string_view kernel) {
  kernel = kernel.substr(0, kernel.find('<'));
  kernel = kernel.substr(0, kernel.find_last_not_of(' ') + 1);
  return std::string(kernel.substr(kernel.rfind(':') + 1));
}

}  // namespace cltune
