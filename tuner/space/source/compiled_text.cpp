#include "space/source/compiled_text.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "space/source/condition.hpp"
#include "space/source/directives.hpp"
#include "space/source/identifier.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

constexpr std::size_t most_condition_steps = 4096;
constexpr int deepest_macro_in_a_condition = 32;

// The starts of options that neither define a macro of the user's nor add text to the source.
constexpr std::array plain_flags{"-cl-",
                                 "-I",
                                 "-O",
                                 "-w",
                                 "-Werror",
                                 "-std=",
                                 "--std=",
                                 "-arch=",
                                 "--gpu-architecture=",
                                 "-use_fast_math",
                                 "--use_fast_math",
                                 "-maxrregcount=",
                                 "--maxrregcount=",
                                 "-fmad=",
                                 "--fmad=",
                                 "-ftz=",
                                 "--ftz=",
                                 "-prec-",
                                 "--prec-",
                                 "-lineinfo",
                                 "-restrict",
                                 "--restrict"};
constexpr std::array reserved_names{"_", "cl_", "CL_", "CLK_", "cuda", "CUDA_", "POCL", "NDEBUG"};

bool starts_with_any(std::string_view text, std::span<const char* const> starts) {
  return std::ranges::any_of(starts, [&](const char* start) { return text.starts_with(start); });
}

struct SortedOptions {
  std::vector<std::string> definitions;  // As they would follow #define.
  std::vector<std::string> flags;
};

std::optional<SortedOptions> sort_options(const std::string& options) {
  if (options.find_first_of("\"'\\#\t\n") != std::string::npos) return std::nullopt;
  SortedOptions sorted;
  const std::vector<std::string> words = split(options, ' ');
  for (std::size_t k = 0; k < words.size(); ++k) {
    if (words[k].starts_with("-D")) {
      std::string& text =
          sorted.definitions.emplace_back(words[k] == "-D" && k + 1 < words.size() ? words[++k] : words[k].substr(2));
      if (text.find('=') == std::string::npos) text += "=1";
      text[text.find('=')] = ' ';
    } else if (words[k].empty() || starts_with_any(words[k], plain_flags)) {
      sorted.flags.push_back(words[k]);
    } else {
      return std::nullopt;
    }
  }
  return sorted;
}

// One pass of the preprocessor, which keeps what it cannot resolve.
class PartialPreprocessor {
 public:
  using Word = Vocabulary::Word;

  explicit PartialPreprocessor(const Vocabulary& vocabulary) : vocabulary_(vocabulary), macros_(vocabulary.size()) {}

  // `number` tells the piece from all others. Returns false if the text can no longer be known.
  bool read(const SourcePiece& piece, std::uint32_t number) {
    if (piece.kind == SourcePiece::Kind::first_branch) chains_.push_back({.is_decided = !is_compiled()});
    if (piece.kind == SourcePiece::Kind::first_branch || piece.kind == SourcePiece::Kind::next_branch ||
        piece.kind == SourcePiece::Kind::end_of_branches) {
      if (chains_.empty()) return false;
      end_branch();
      piece.kind == SourcePiece::Kind::end_of_branches ? end_chain(piece, number) : begin_branch(piece, number);
      return true;
    }
    if (!is_compiled()) return true;
    kept_.push_back({&piece, number});
    piece.kind == SourcePiece::Kind::code ? reach_from(piece) : change_macro(piece);
    return piece.kind != SourcePiece::Kind::include;
  }

  void reach(Word name) { macros_[name].is_reached = true; }

  // The numbers of the pieces that decide the text, as bytes.
  std::string remainder() {
    for (bool has_grown = true; has_grown;) {
      has_grown = false;
      // Macros mostly use earlier ones, so going backwards finds nearly all in one round.
      for (auto kept = kept_.rbegin(); kept != kept_.rend(); ++kept) {
        if (kept->counts || (changes_a_macro(*kept->piece) && !can_be_named(*kept->piece))) continue;
        kept->counts = has_grown = true;
        if (changes_a_macro(*kept->piece)) reach_from(*kept->piece);
      }
    }
    std::string numbers;
    for (const Kept& kept : kept_) {
      if (!kept.counts) continue;
      numbers.append(reinterpret_cast<const char*>(&kept.number), sizeof kept.number).push_back(kept.holds ? '1' : '?');
    }
    return numbers;
  }

 private:
  struct Macro {
    const SourcePiece* last = nullptr;  // Its last #define or #undef.
    bool is_known = false;              // That has certainly taken effect.
    bool is_reached = false;
  };

  // An #if with its #elif and #else.
  struct Chain {
    bool is_decided = false;  // No later branch is compiled.
    bool is_open = false;     // The present branch is compiled, or may be.
    bool is_uncertain = false;
    std::size_t kept_before = 0;
  };

  struct Kept {
    const SourcePiece* piece;
    std::uint32_t number;
    bool holds = false;  // It is a branch whose condition is true.
    bool counts = false;
  };

  static bool changes_a_macro(const SourcePiece& piece) {
    return piece.kind == SourcePiece::Kind::define || piece.kind == SourcePiece::Kind::undefine;
  }

  bool is_compiled() const { return chains_.empty() || chains_.back().is_open; }

  bool can_be_named(const SourcePiece& definition) const {
    const auto is_reached = [&](Word name) { return macros_[name].is_reached; };
    return is_reached(definition.macro) || (pastes_ && std::ranges::any_of(definition.prefixes, is_reached));
  }

  void reach_from(const SourcePiece& piece) {
    for (const Word name : piece.names) reach(name);
    pastes_ |= piece.pastes;
  }

  void change_macro(const SourcePiece& piece) {
    if (!changes_a_macro(piece)) return;
    Macro& macro = macros_[piece.macro];
    const bool is_reserved = starts_with_any(vocabulary_.text(piece.macro), reserved_names);
    // Whether a compiler objects to a second definition depends on the first.
    const bool may_be_redefined = piece.kind == SourcePiece::Kind::define && macro.last != nullptr &&
                                  !(macro.is_known && macro.last->kind == SourcePiece::Kind::undefine);
    macro = {&piece, !is_reserved, macro.is_reached || is_reserved || may_be_redefined};
  }

  void begin_branch(const SourcePiece& piece, std::uint32_t number) {
    Chain& chain = chains_.back();
    const std::optional<bool> holds = chain.is_decided ? false : evaluate(piece);
    chain.is_open = holds != false;
    chain.is_decided |= holds == true;
    chain.is_uncertain |= !holds;
    if (!holds) reach_from(piece);
    if (chain.is_open && chain.is_uncertain) kept_.push_back({&piece, number, holds.has_value()});
    chain.kept_before = kept_.size();
  }

  void end_branch() {
    if (!chains_.back().is_uncertain) return;
    for (const Kept& kept : std::span(kept_).subspan(chains_.back().kept_before)) {
      if (changes_a_macro(*kept.piece)) macros_[kept.piece->macro].is_known = false;
    }
  }

  void end_chain(const SourcePiece& piece, std::uint32_t number) {
    if (chains_.back().is_uncertain) kept_.push_back({&piece, number});
    chains_.pop_back();
  }

  std::optional<bool> evaluate(const SourcePiece& condition) {
    expanded_.clear();
    steps_ = 0;
    return expand(condition.tokens, 0) ? condition_holds(expanded_) : std::nullopt;
  }

  // Returns false at a macro that is not known, takes arguments or names itself.
  bool expand(std::span<const Word> tokens, int depth) {
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      if (++steps_ > most_condition_steps || depth > deepest_macro_in_a_condition) return false;
      const auto text_at = [&](std::size_t k) { return k < tokens.size() ? vocabulary_.text(tokens[k]) : ""; };
      const bool asks_if_defined = depth == 0 && text_at(at) == "defined";
      const bool is_bracketed = asks_if_defined && text_at(at + 1) == "(" && text_at(at + 3) == ")";
      at += is_bracketed ? 2 : asks_if_defined ? 1 : 0;
      if (!asks_if_defined && !is_source_identifier(text_at(at))) {
        expanded_.push_back(text_at(at));
        continue;
      }
      if (at == tokens.size() || !macros_[tokens[at]].is_known) return false;
      const SourcePiece& last = *macros_[tokens[at]].last;
      const bool is_defined = last.kind == SourcePiece::Kind::define;
      if (asks_if_defined) {
        expanded_.emplace_back(is_defined ? "1" : "0");
        at += is_bracketed ? 1 : 0;
      } else if (!is_defined || last.takes_arguments || !expand(last.tokens, depth + 1)) {
        return false;
      }
    }
    return true;
  }

  const Vocabulary& vocabulary_;
  std::vector<Macro> macros_;  // By the word that would name it.
  std::vector<Chain> chains_;
  std::vector<Kept> kept_;
  bool pastes_ = false;
  std::vector<std::string_view> expanded_;
  std::size_t steps_ = 0;
};

}  // namespace

struct CompiledText::Parsed {
  Vocabulary vocabulary;
  std::vector<SourcePiece> pieces;
  std::vector<bool> is_mentioned;  // By the source, for each word that the vocabulary had after reading it.
  std::map<std::string, std::pair<std::optional<SourcePiece>, std::uint32_t>> passed;  // With their numbers.
};

CompiledText::CompiledText(const std::string& source) {
  auto parsed = std::make_unique<Parsed>();
  auto pieces = pieces_of(source, parsed->vocabulary);
  if (!pieces) return;
  parsed->pieces = std::move(*pieces);
  parsed->is_mentioned.resize(parsed->vocabulary.size());
  for (const SourcePiece& piece : parsed->pieces) {
    for (const Vocabulary::Word name : piece.names) parsed->is_mentioned[name] = true;
  }
  parsed_ = std::move(parsed);
}

CompiledText::~CompiledText() = default;

std::optional<std::string> CompiledText::digest(const BuildOptions& options) {
  const auto sorted = parsed_ ? sort_options(options.text) : std::nullopt;
  if (!sorted) return std::nullopt;
  auto& [vocabulary, pieces, is_mentioned, passed] = *parsed_;
  const std::string wanted = join(options.kernels, "\n") + "\n\n" + join(options.symbols, "\n");
  std::vector<Vocabulary::Word> reached = vocabulary.names_in(wanted);
  std::vector<std::pair<const SourcePiece*, std::uint32_t>> definitions;
  for (const std::string& text : sorted->definitions) {
    const auto [found, is_new] = passed.try_emplace(text);
    auto& [piece, number] = found->second;
    if (is_new) found->second = {definition_of(text, vocabulary), pieces.size() + passed.size()};
    if (!piece) return std::nullopt;
    definitions.emplace_back(&*piece, number);
    if (piece->macro >= is_mentioned.size() || !is_mentioned[piece->macro]) reached.push_back(piece->macro);
  }

  PartialPreprocessor preprocessor(vocabulary);
  for (const Vocabulary::Word name : reached) preprocessor.reach(name);
  for (const auto& [piece, number] : definitions) preprocessor.read(*piece, number);
  for (std::uint32_t number = 0; number < pieces.size(); ++number) {
    if (!preprocessor.read(pieces[number], number)) return std::nullopt;
  }
  return Fingerprint().add(join(sorted->flags, " ")).add(wanted).add(preprocessor.remainder()).digest();
}

}  // namespace cltune
