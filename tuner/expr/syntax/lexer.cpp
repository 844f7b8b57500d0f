#include "expr/syntax/lexer.hpp"

#include <algorithm>
#include <array>

#include "expr/expression.hpp"
#include "expr/numbers.hpp"
#include "support/text.hpp"

namespace cltune::expr {
namespace {

constexpr std::array symbols{"**", "//", "<<", ">>", "<=", ">=", "==", "!=", "+", "-", "*", "/",
                             "%",  "&",  "|",  "^",  "~",  "<",  ">",  "(",  ")", "[", "]", ","};

/// Symbols that are not in the language, and what to write instead.
constexpr auto foreign_symbols = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"&&", "write 'and'"},
    {"||", "write 'or'"},
    {"!", "write 'not'"},
    {"?", "write 'a if condition else b'"},
    {"=", "write '==' to compare; there are no assignments or keyword arguments"},
    {":", "there are no slices or lambdas; write a comprehension, such as [x[k] for k in range(2, 5)]"},
    {"{", "names need no braces here, and a list goes in [ ]"},
});

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

int base_of(std::string_view number) {
  const std::string prefix = lower_case(number.substr(0, 2));
  if (prefix == "0x") return 16;
  if (prefix == "0o") return 8;
  return prefix == "0b" ? 2 : 10;
}

std::optional<Value> read_number(std::string_view text) {
  const int base = base_of(text);
  if (base == 10 && text.find_first_of(".eE") != std::string_view::npos) {
    const std::optional<double> number = read_float(text);
    return number ? std::optional(Value(*number)) : std::nullopt;
  }
  if (base != 10) text.remove_prefix(text.substr(2).starts_with('_') ? 3 : 2);
  const std::optional<Integer> number = read_integer(text, base);
  if (!number || (base == 10 && text.starts_with('0') && *number != 0)) return std::nullopt;
  return Value(*number);
}

std::string number_advice(std::string_view text) {
  const std::string_view bare = text.substr(0, text.find_last_not_of("fFuUlLhH") + 1);
  if (read_number(bare)) return "numbers have no suffix: write " + std::string(bare);
  if (std::all_of(text.begin(), text.end(), is_digit)) return "drop the leading zero, or write 0o for octal";
  return "";
}

class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) {}

  Token next() {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
    start_ = at_;
    if (at_ == text_.size()) return token(Token::Kind::end);
    if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) return number();
    if (is_letter(peek())) return word();
    if (peek() == '\'' || peek() == '"') return string();
    return symbol();
  }

 private:
  char peek(std::size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }
  std::string_view taken() const { return text_.substr(start_, at_ - start_); }
  Token token(Token::Kind kind, Value value = {}) const { return {kind, taken(), start_ + 1, std::move(value)}; }

  Token number() {
    const bool decimal = base_of(text_.substr(at_)) == 10;
    while (is_digit(peek()) || is_letter(peek()) || peek() == '.') {
      const bool signed_exponent = decimal && (peek() == 'e' || peek() == 'E') && (peek(1) == '+' || peek(1) == '-');
      at_ += signed_exponent ? 2 : 1;
    }
    std::optional<Value> value = read_number(taken());
    if (!value) syntax_error("bad number '" + std::string(taken()) + "'", start_ + 1, number_advice(taken()));
    return token(Token::Kind::literal, std::move(*value));
  }

  Token word() {
    while (is_letter(peek()) || is_digit(peek()) || (peek() == '.' && is_letter(peek(1)))) ++at_;
    if (taken() == "True" || taken() == "False") return token(Token::Kind::literal, Value(taken() == "True"));
    return token(is_keyword(taken()) ? Token::Kind::symbol : Token::Kind::name);
  }

  Token string() {
    const char quote = text_[at_++];
    std::string content;
    while (peek() != quote) {
      if (at_ >= text_.size() || peek() == '\n') syntax_error("unclosed string", start_ + 1);
      content += peek() == '\\' ? escape() : text_[at_++];
    }
    ++at_;
    return token(Token::Kind::literal, Value(std::move(content)));
  }

  char escape() {
    const std::size_t k = std::string_view("\\'\"nrt").find(peek(1));
    if (k == std::string_view::npos) syntax_error("unknown escape", at_ + 1, R"(there are \\ \' \" \n \r \t)");
    at_ += 2;
    return "\\'\"\n\r\t"[k];
  }

  /// The longest match wins.
  Token symbol() {
    for (const std::string_view text : {text_.substr(at_, 2), text_.substr(at_, 1)}) {
      for (const auto& [foreign, advice] : foreign_symbols) {
        if (text == foreign) syntax_error("unexpected '" + std::string(text) + "'", at_ + 1, advice);
      }
      if (std::find(symbols.begin(), symbols.end(), text) == symbols.end()) continue;
      at_ += text.size();
      return token(Token::Kind::symbol);
    }
    if (peek() > ' ' && peek() <= '~') syntax_error(std::string("unexpected '") + peek() + "'", at_ + 1);
    syntax_error("unexpected character", at_ + 1, "outside strings, only printable ASCII is allowed");
  }

  std::string_view text_;
  std::size_t start_ = 0;
  std::size_t at_ = 0;
};

}  // namespace

bool is_keyword(std::string_view name) {
  static constexpr std::array keywords{"and", "or", "not", "in", "if", "else", "for", "True", "False"};
  return std::find(keywords.begin(), keywords.end(), name) != keywords.end();
}

std::vector<Token> tokenize(std::string_view text) {
  Lexer lexer(text);
  std::vector<Token> tokens;
  do {
    tokens.push_back(lexer.next());
  } while (tokens.back().kind != Token::Kind::end);
  return tokens;
}

void syntax_error(const std::string& problem, std::size_t column, std::string_view advice) {
  throw Error(problem + " at column " + std::to_string(column) +
              (advice.empty() ? "" : " (" + std::string(advice) + ")"));
}

}  // namespace cltune::expr
