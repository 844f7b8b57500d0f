#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace cltune {

/// Gives each distinct token a number, so that tables of macros are plain arrays.
class Vocabulary {
 public:
  using Word = std::uint32_t;

  Word word(std::string_view text);
  std::string_view text(Word word) const { return texts_[word]; }
  std::size_t size() const { return texts_.size(); }

  /// The distinct names in a text, those inside its strings too.
  std::vector<Word> names_in(std::string_view text);

 private:
  std::deque<std::string> texts_;
  std::unordered_map<std::string_view, Word> words_;
};

/// One directive of a source, or all the lines that stand between two which steer the preprocessor.
struct SourcePiece {
  using Word = Vocabulary::Word;

  enum class Kind : std::uint8_t {
    code,
    define,
    undefine,
    first_branch,  ///< #if, #ifdef or #ifndef.
    next_branch,   ///< #elif or #else.
    end_of_branches,
    include,
  };

  Kind kind = Kind::code;
  std::vector<Word> names;   ///< All that it mentions, but for the macro that it defines.
  std::vector<Word> tokens;  ///< A macro's replacement, or a branch's condition as #if would have it.
  bool pastes = false;
  Word macro = 0;
  bool takes_arguments = false;
  std::vector<Word> prefixes;  ///< Of the macro's name.
};

/// The piece for a #define, from the text that follows that word. Nothing if it names no macro.
std::optional<SourcePiece> definition_of(std::string_view text, Vocabulary& vocabulary);

/// Nothing if the source has a directive or a spelling that could mislead a reader who is no compiler.
std::optional<std::vector<SourcePiece>> pieces_of(const std::string& source, Vocabulary& vocabulary);

}  // namespace cltune
