#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/random.hpp"

namespace cltune::expr {

/// Writes random expressions. In a rule, a capital letter after '$' stands for any rule of that letter; '@' for the
/// variable that the rule's own comprehension binds; and '#' for any variable in scope, or else "n". Between '{' and
/// '}' the rule's own variable is in scope.
class Grammar {
 public:
  /// What a letter may become. Only leaves are used once the depth is spent.
  struct Rules {
    std::vector<std::string> leaves;
    std::vector<std::string> branches;
  };

  Grammar(std::map<char, Rules> rules, std::uint64_t seed) : rules_(std::move(rules)), random_(seed) {}

  /// A random text for `letter`, with branches at most `depth` deep.
  std::string write(char letter, int depth) {
    const Rules& rules = rules_.at(letter);
    const bool leaf = depth <= 0 || rules.branches.empty() || random_.below(8) == 0;
    const std::string& rule = pick(leaf ? rules.leaves : rules.branches);
    const std::string own = "k" + std::to_string(depth);
    std::string text;
    for (std::size_t at = 0; at < rule.size(); ++at) {
      switch (rule[at]) {
        case '$': text += write(rule[++at], depth - 1); break;
        case '@': text += own; break;
        case '#': text += in_scope_.empty() ? "n" : pick(in_scope_); break;
        case '{': in_scope_.push_back(own); break;
        case '}': in_scope_.pop_back(); break;
        default: text += rule[at];
      }
    }
    return text;
  }

 private:
  const std::string& pick(const std::vector<std::string>& choices) { return choices[random_.below(choices.size())]; }

  std::map<char, Rules> rules_;
  Random random_;
  std::vector<std::string> in_scope_;
};

}  // namespace cltune::expr
