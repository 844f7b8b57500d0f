#include "support/text.hpp"

#include <fmt/ranges.h>
#include <iconv.h>

#include <algorithm>
#include <array>

#include <cltune/error.hpp>

namespace cltune {
namespace {

// Insertions, deletions, replacements and swaps of neighbours each count one.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<std::size_t>> cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

std::string normalise_text(std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  std::string normal;
  normal.reserve(text.size());
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at, 2) == "\r\n") continue;
    normal += text[at] == '\r' ? '\n' : text[at];
  }
  return normal;
}

std::string decode_text(std::string bytes, const std::string& path) {
  if (!bytes.starts_with("\xff\xfe") && !bytes.starts_with("\xfe\xff")) return normalise_text(bytes);
  std::string text(2 * bytes.size(), '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size() & ~std::size_t{1};  // Ignore an odd last byte: some tools append a one-byte "\n".
  std::size_t out_left = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  if (in_left > 0) {
    throw InputError(
        fmt::format("{}: cannot read the file as UTF-16 from byte {} on; save it as UTF-8", path, in - bytes.data()));
  }
  return normalise_text({text.data(), out});
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  for (std::size_t begin = 0;;) {
    const std::size_t end = text.find(separator, begin);
    pieces.emplace_back(text.substr(begin, end - begin));
    if (end == std::string_view::npos) return pieces;
    begin = end + 1;
  }
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\r\n\f\v";
  const std::size_t begin = text.find_first_not_of(space);
  if (begin == std::string_view::npos) return {};
  return text.substr(begin, text.find_last_not_of(space) + 1 - begin);
}

std::string first_line(std::string_view text) { return std::string(text.substr(0, text.find('\n'))); }

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string printable(std::string_view text, bool keep_lines) {
  std::string shown;
  shown.reserve(text.size());
  for (std::size_t at = 0; at < text.size(); ++at) {
    // UTF-8 writes the controls from U+0080 to U+009F as 0xc2 and then that byte.
    const bool second_range = text[at] == '\xc2' && at + 1 < text.size() && (text[at + 1] & 0xe0) == 0x80;
    const auto code = static_cast<unsigned char>(text[second_range ? ++at : at]);
    const bool kept = keep_lines && (code == '\n' || code == '\t');
    if (second_range || code == 0x7f || (code < 0x20 && !kept)) {
      shown += fmt::format("\\u{:04x}", code);
    } else {
      shown += text[at];
    }
  }
  return shown;
}

bool is_identifier(std::string_view text) {
  const auto letter = [](char c) { return c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  return !text.empty() && letter(text.front()) &&
         std::ranges::all_of(text, [&](char c) { return letter(c) || (c >= '0' && c <= '9'); });
}

bool is_one_compiler_word(std::string_view text) {
  return std::ranges::none_of(text, [](char c) { return c <= ' ' || c > '~' || c == '"' || c == '\'' || c == '\\'; });
}

std::string did_you_mean(std::string_view word, const std::vector<std::string>& candidates) {
  constexpr std::size_t longest_word = 100;
  if (word.size() > longest_word) return "";
  const std::string lower = lower_case(word);
  std::size_t nearest = (word.size() + 1) / 3 + 1;
  const std::string* match = nullptr;
  for (const auto& candidate : candidates) {
    if (candidate == word || candidate.size() > longest_word) continue;
    const std::size_t distance = edit_distance(lower, lower_case(candidate));
    if (distance < nearest) {
      nearest = distance;
      match = &candidate;
    }
  }
  return match != nullptr ? fmt::format(" (did you mean '{}'?)", *match) : "";
}

std::string unknown_word(std::string_view what, std::string_view word, const std::vector<std::string>& choices) {
  std::string hint = did_you_mean(word, choices);
  if (hint.empty()) hint = choices.empty() ? "; there are none" : "; the choices are " + join(choices, ", ");
  return fmt::format("unknown {} '{}'{}", what, word, hint);
}

std::string format_float(double number) {
  if (number != number) return "nan";
  std::string text = fmt::format("{}", number);
  if (text.find_first_not_of("-0123456789") == std::string::npos) text += ".0";
  return text;
}

std::string format_bytes(double bytes) {
  if (bytes < 1024) return fmt::format("{:.0f} bytes", bytes);
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (bytes /= 1024; bytes >= 1024 && unit + 1 < units.size(); bytes /= 1024) ++unit;
  return fmt::format("{:.4g} {}", bytes, units[unit]);
}

std::string with_commas(std::uint64_t count) {
  std::string digits = std::to_string(count);
  for (std::size_t at = digits.size(); at > 3; at -= 3) digits.insert(at - 3, 1, ',');
  return digits;
}

std::string count_of(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : noun.ends_with("ch") ? "es" : "s");
}

std::string shell_word(const std::string& word) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-+=./:,").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return word;
  return "'" + join(split(word, '\''), R"('\'')") + "'";
}

}  // namespace cltune
