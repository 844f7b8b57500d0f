#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cltune {

/// `text` without a UTF-8 byte order mark, and with "\n" for every line end.
std::string normalise_text(std::string_view text);

/// A text file's bytes as normalised UTF-8, also if they are UTF-16. Throws InputError, naming `path`.
std::string decode_text(std::string bytes, const std::string& path);

/// The parts with `separator` between them.
std::string join(const std::vector<std::string>& parts, std::string_view separator);

/// The pieces of `text` between separators, empty ones included.
std::vector<std::string> split(std::string_view text, char separator);

/// `text` without white space at either end.
std::string_view trim(std::string_view text);

/// `text` up to its first line break.
std::string first_line(std::string_view text);

/// `text` with ASCII letters in lower case.
std::string lower_case(std::string_view text);

/// `text` with each control character written as in JSON (\u001b), so that a terminal shows it and does not obey it.
/// With `keep_lines`, line ends and tabs stay.
std::string printable(std::string_view text, bool keep_lines = false);

/// Whether `text` is a name in C and in the expression language: a letter or '_', then also digits.
bool is_identifier(std::string_view text);

/// Whether every driver reads `text` as one word among compiler options: ASCII without spaces, quotes or backslashes.
bool is_one_compiler_word(std::string_view text);

/// " (did you mean 'x'?)" for the candidate that `word` most likely misspells, or "" if no candidate is close.
std::string did_you_mean(std::string_view word, const std::vector<std::string>& candidates);

/// "unknown `what` 'word'", followed by the closest choice if one is close, and otherwise by all the choices.
std::string unknown_word(std::string_view what, std::string_view word, const std::vector<std::string>& choices);

/// Parses the whole of `text` as a number. Returns nullopt if it is not a number.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

/// The shortest text that reads back as `number`, spelt as Python's repr spells it: "1.0", "1e-05", "inf".
std::string format_float(double number);

/// A byte count for people: "512 bytes", "3.73 GiB".
std::string format_bytes(double bytes);

/// "1 result", "12,345 results".
std::string count_of(std::uint64_t count, std::string_view noun);

/// "12,345".
std::string with_commas(std::uint64_t count);

/// `word`, quoted if a POSIX shell needs that.
std::string shell_word(const std::string& word);

}  // namespace cltune
