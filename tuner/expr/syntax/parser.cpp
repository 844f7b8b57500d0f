#include "expr/syntax/parser.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "expr/limits.hpp"
#include "expr/syntax/lexer.hpp"
#include "support/text.hpp"

namespace cltune::expr {
namespace {

/// How tightly an operator binds, loosest first.
enum Level {
  any_operator,
  logical_or,
  logical_and,
  logical_not,
  comparison,
  bit_or,
  bit_xor,
  bit_and,
  shift,
  term,
  factor,
  sign,
  power
};

struct Infix {
  Op op;
  Level level;
};

constexpr auto infixes = std::to_array<Infix>({
    {Op::logical_or, logical_or},
    {Op::logical_and, logical_and},
    {Op::bit_or, bit_or},
    {Op::bit_xor, bit_xor},
    {Op::bit_and, bit_and},
    {Op::shift_left, shift},
    {Op::shift_right, shift},
    {Op::add, term},
    {Op::subtract, term},
    {Op::multiply, factor},
    {Op::divide, factor},
    {Op::floor_divide, factor},
    {Op::modulo, factor},
    {Op::power, power},
});

void add_child(Node& parent, Node&& child) {
  parent.depth = std::max(parent.depth, child.depth + 1);
  if (parent.depth > max_depth) {
    throw Error("the expression chains too many operations (the limit is " + with_commas(max_depth) + ")");
  }
  parent.children.push_back(std::move(child));
}

template <class... Nodes>
Node make(Op op, Nodes&&... children) {
  Node node{.op = op};
  (add_child(node, std::forward<Nodes>(children)), ...);
  return node;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : tokens_(tokenize(text)) {}

  Node whole() {
    if (peek().kind == Token::Kind::end) throw Error("the expression is empty");
    Node root = expression();
    if (at(",")) unexpected("a list goes in [ ]");
    if (peek().kind != Token::Kind::end) unexpected();
    return root;
  }

 private:
  const Token& peek() const { return tokens_[next_]; }
  bool at(std::string_view symbol) const { return peek().kind == Token::Kind::symbol && peek().text == symbol; }

  bool accept(std::string_view symbol) {
    if (!at(symbol)) return false;
    ++next_;
    return true;
  }

  void expect(std::string_view symbol) {
    if (!accept(symbol)) unexpected("expected '" + std::string(symbol) + "'");
  }

  [[noreturn]] void unexpected(const std::string& advice = "") const {
    if (peek().kind == Token::Kind::end) syntax_error("unexpected end", peek().column, advice);
    syntax_error("unexpected '" + std::string(peek().text) + "'", peek().column,
                 peek().text == "is"
                     ? "write '==' or '!='; expressions have no None, and the driver's choice of a local size is 0"
                     : advice);
  }

  /// All recursion in the parser passes through this function, which limits its depth.
  template <class Parse>
  Node nested(Parse parse) {
    if (++nesting_ > max_nesting) {
      syntax_error("nested too deeply", peek().column, "the limit is " + with_commas(max_nesting));
    }
    Node node = parse();
    --nesting_;
    return node;
  }

  Node expression() {
    Node value = operation(any_operator);
    if (!accept("if")) return value;
    Node condition = operation(any_operator);
    expect("else");
    return make(Op::conditional, std::move(condition), std::move(value), nested([&] { return expression(); }));
  }

  /// An operand and all the operators after it that bind more tightly than `floor`.
  Node operation(Level floor) {
    Node left = prefixed(floor);
    while (true) {
      const auto* infix =
          std::find_if(infixes.begin(), infixes.end(), [&](const Infix& known) { return at(symbol_of(known.op)); });
      if (infix != infixes.end() && infix->level > floor) {
        ++next_;
        // ** groups from the right.
        Node right = infix->op == Op::power ? nested([&] { return operation(sign); }) : operation(infix->level);
        left = make(infix->op, std::move(left), std::move(right));
      } else if (comparison > floor && comparison_ahead()) {
        left = chain(std::move(left));
      } else {
        return left;
      }
    }
  }

  std::optional<Comparison> comparison_ahead() const {
    if (at("not") && tokens_[next_ + 1].text == "in") return Comparison::not_in;
    for (int k = 0; k <= static_cast<int>(Comparison::in); ++k) {
      if (at(symbol_of(static_cast<Comparison>(k)))) return static_cast<Comparison>(k);
    }
    return std::nullopt;
  }

  Node chain(Node first) {
    Node node = make(Op::compare, std::move(first));
    while (const std::optional<Comparison> link = comparison_ahead()) {
      next_ += link == Comparison::not_in ? 2 : 1;
      node.comparisons.push_back(*link);
      add_child(node, operation(comparison));
    }
    return node;
  }

  Node prefixed(Level floor) {
    if (floor <= logical_not && accept("not")) {
      return make(Op::logical_not, nested([&] { return operation(logical_not); }));
    }
    for (const Op op : {Op::negate, Op::plus, Op::invert}) {
      if (accept(symbol_of(op))) return make(op, nested([&] { return operation(sign); }));
    }
    Node node = atom();
    while (accept("[")) {
      node = make(Op::index, std::move(node), nested([&] { return expression(); }));
      expect("]");
    }
    return node;
  }

  Node atom() {
    if (accept("(")) return nested([&] { return in_round_brackets(); });
    if (accept("[")) return nested([&] { return in_square_brackets(); });
    if (peek().kind == Token::Kind::literal) return Node{.op = Op::constant, .value = tokens_[next_++].value};
    if (peek().kind != Token::Kind::name) unexpected("expected a value");
    std::string name(tokens_[next_++].text);
    Node node = accept("(") ? nested([&] { return arguments(); }) : make(Op::slot);
    node.name = std::move(name);
    return node;
  }

  Node in_round_brackets() {
    if (accept(")")) return make(Op::list);
    Node first = expression();
    if (at("for")) return comprehension(Op::generator, std::move(first), ")");
    if (accept(")")) return first;
    return remaining_items(make(Op::list, std::move(first)), ")");
  }

  Node in_square_brackets() {
    if (accept("]")) return make(Op::list);
    Node first = expression();
    if (at("for")) return comprehension(Op::list_comprehension, std::move(first), "]");
    return remaining_items(make(Op::list, std::move(first)), "]");
  }

  Node arguments() {
    if (accept(")")) return make(Op::call);
    Node first = expression();
    if (at("for")) return make(Op::call, comprehension(Op::generator, std::move(first), ")"));
    return remaining_items(make(Op::call, std::move(first)), ")");
  }

  Node remaining_items(Node node, std::string_view closer) {
    while (accept(",") && !at(closer)) add_child(node, expression());
    expect(closer);
    return node;
  }

  Node comprehension(Op op, Node item, std::string_view closer) {
    std::vector<Node> clauses;
    while (at("for") || at("if")) {
      Node clause = accept("if") ? make(Op::if_clause) : for_header();
      add_child(clause, operation(any_operator));
      clauses.push_back(std::move(clause));
    }
    expect(closer);
    for (; !clauses.empty(); clauses.pop_back()) {
      add_child(clauses.back(), std::move(item));
      item = std::move(clauses.back());
    }
    return make(op, std::move(item));
  }

  Node for_header() {
    expect("for");
    if (peek().kind != Token::Kind::name || !is_identifier(peek().text)) unexpected("expected a variable's name");
    Node clause{.op = Op::for_clause, .name = std::string(tokens_[next_++].text)};
    if (at(",")) unexpected("a 'for' has one variable; index it, as in pair[0]");
    expect("in");
    return clause;
  }

  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  std::size_t nesting_ = 0;
};

}  // namespace

Node parse_syntax(std::string_view text) {
  if (text.size() > max_text) {
    throw Error("the expression is too long (the limit is " + with_commas(max_text) + " characters)");
  }
  return Parser(text).whole();
}

}  // namespace cltune::expr
