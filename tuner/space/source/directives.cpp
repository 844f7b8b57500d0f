#include "space/source/directives.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "space/source/identifier.hpp"
#include "space/source/source.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

using PieceKind = SourcePiece::Kind;

// Trigraphs, digraphs, raw strings, other spellings of a letter or of a line's end, and what gives macros a memory.
constexpr std::array misleading_spellings{"??", "%:", "R\"",         "\\u",        "\\U",      "\r",
                                          "\f", "\v", "__COUNTER__", "push_macro", "pop_macro"};
constexpr std::array directives_like_code{"", "pragma", "line", "error", "warning"};

std::string_view leading_word(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, is_word_character)};
}

std::vector<Vocabulary::Word> words_of(std::string_view text, Vocabulary& vocabulary) {
  std::vector<Vocabulary::Word> words;
  for (const std::string& token : tokens_of(text)) words.push_back(vocabulary.word(token));
  return words;
}

SourcePiece piece_of(PieceKind kind, std::string_view text, Vocabulary& vocabulary) {
  SourcePiece piece{kind, vocabulary.names_in(text)};
  if (kind != PieceKind::code) piece.tokens = words_of(text, vocabulary);
  piece.pastes = text.find("##") != std::string_view::npos;
  return piece;
}

std::optional<SourcePiece> directive_piece(std::string_view name, std::string_view rest, Vocabulary& vocabulary) {
  if (name == "define" || name == "undef") {
    auto piece = definition_of(rest, vocabulary);
    if (piece && name == "undef") piece->kind = PieceKind::undefine;
    return piece;
  }
  if (name == "if") return piece_of(PieceKind::first_branch, rest, vocabulary);
  if (name == "ifdef" || name == "ifndef") {
    const std::string test = name == "ifdef" ? "defined " : "!defined ";
    return piece_of(PieceKind::first_branch, test + std::string(leading_word(rest)), vocabulary);
  }
  if (name == "elif" || name == "else")
    return piece_of(PieceKind::next_branch, name == "else" ? "1" : rest, vocabulary);
  if (name == "endif") return SourcePiece{PieceKind::end_of_branches};
  if (name == "include") return SourcePiece{PieceKind::include};
  return std::nullopt;
}

// Compilers disagree on whether a backslash joins two lines if spaces follow it.
bool has_a_doubtful_end(const std::string& line) { return !line.ends_with('\\') && trim(line).ends_with('\\'); }

}  // namespace

Vocabulary::Word Vocabulary::word(std::string_view text) {
  if (const auto found = words_.find(text); found != words_.end()) return found->second;
  const auto number = static_cast<Word>(texts_.size());
  words_.emplace(texts_.emplace_back(text), number);
  return number;
}

std::vector<Vocabulary::Word> Vocabulary::names_in(std::string_view text) {
  std::vector<Word> names;
  while (!text.empty()) {
    const std::string_view name = leading_word(text);
    if (is_source_identifier(name)) names.push_back(word(name));
    text.remove_prefix(std::max<std::size_t>(name.size(), 1));
  }
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

std::optional<SourcePiece> definition_of(std::string_view text, Vocabulary& vocabulary) {
  const std::string_view name = leading_word(text);
  if (!is_source_identifier(name)) return std::nullopt;
  SourcePiece piece = piece_of(PieceKind::define, text.substr(name.size()), vocabulary);
  piece.macro = vocabulary.word(name);
  piece.takes_arguments = text.substr(name.size()).starts_with('(');
  for (std::size_t length = 1; length < name.size(); ++length)
    piece.prefixes.push_back(vocabulary.word(name.substr(0, length)));
  return piece;
}

std::optional<std::vector<SourcePiece>> pieces_of(const std::string& source, Vocabulary& vocabulary) {
  const std::string joined = with_lines_spliced(source);
  if (std::ranges::any_of(split(source, '\n'), has_a_doubtful_end) || joined.find("?\?/") != std::string::npos)
    return std::nullopt;
  // A directive goes on after a comment of several lines.
  const std::string text = without_comments(joined, /*keeps_lines=*/false);
  const auto occurs = [&](const char* spelling) { return text.find(spelling) != std::string::npos; };
  if (std::ranges::any_of(misleading_spellings, occurs)) return std::nullopt;
  std::vector<SourcePiece> pieces;
  std::string code;
  for (const std::string& line : split(text, '\n')) {
    const auto [name, rest] = directive_of(line);
    if (std::ranges::count(directives_like_code, name) > 0) {
      code.append(line).push_back('\n');
      continue;
    }
    auto piece = directive_piece(name, rest, vocabulary);
    if (!piece) return std::nullopt;
    if (!trim(code).empty()) pieces.push_back(piece_of(PieceKind::code, std::exchange(code, {}), vocabulary));
    pieces.push_back(std::move(*piece));
  }
  pieces.push_back(piece_of(PieceKind::code, code, vocabulary));
  return pieces;
}

}  // namespace cltune
