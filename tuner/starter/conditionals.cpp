#include "starter/conditionals.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <cltune/error.hpp>

#include "space/source/source.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

// The compiler and the OpenCL standard own these names.
bool is_reserved(const std::string& name) {
  return name == "defined" || name.starts_with("__") || name.starts_with("cl_") || name.starts_with("CL_");
}

Tokens condition_of(const Conditionals::Line& line) {
  Tokens condition(line.tokens.begin() + 2, line.tokens.end() - 1);
  if (line.is_directive("ifdef") || line.is_directive("ifndef")) condition.insert(condition.begin(), "defined");
  if (line.is_directive("ifndef")) condition.insert(condition.begin(), "!");
  return line.is_directive("else") ? Tokens() : condition;
}

bool starts_chain(const Conditionals::Line& line) {
  return line.is_directive("if") || line.is_directive("ifdef") || line.is_directive("ifndef");
}

}  // namespace

std::string as_options(const MacroValues& macros) {
  std::vector<std::string> words;
  for (const auto& [name, value] : macros) words.push_back(fmt::format("-D {}={}", name, value));
  return join(words, " ");
}

Conditionals::Conditionals(const std::string& source) {
  std::optional<std::size_t> open;
  for (auto& text : logical_lines(source)) {
    Line line{text, tokens_of(text), open};
    const bool continues = open && (line.is_directive("elif") || line.is_directive("else"));
    if (starts_chain(line) || continues) {
      branches_.push_back({condition_of(line), continues ? branches_[*open].parent : open,
                           continues ? branches_[*open].first : branches_.size()});
      open = branches_.size() - 1;
      directives_ += fmt::format("{}\n#define CLTUNE_BRANCH_{}\n", text, *open);
      for (const auto& token : branches_.back().condition) {
        if (is_identifier(token) && !is_reserved(token)) tested_.insert(token);
      }
    } else if (open && line.is_directive("endif")) {
      open = branches_[*open].parent;
      directives_ += text + "\n";
    } else if (!line.tokens.empty()) {
      if (line.is_directive("define") || line.is_directive("undef")) directives_ += text + "\n";
      lines_.push_back(std::move(line));
    }
  }
}

void Conditionals::resolve(Worker& compiler, const std::string& options) {
  if (branches_.empty()) return;
  std::vector<std::string> asked;
  for (std::size_t k = 0; k < branches_.size(); ++k) asked.push_back(fmt::format("CLTUNE_BRANCH_{}", k));
  asked.insert(asked.end(), tested_.begin(), tested_.end());
  std::string probe = fmt::format("{}{} {{\n", directives_, probe_heading(compiler.language()));
  for (std::size_t k = 0; k < asked.size(); ++k)
    probe += fmt::format("#ifdef {}\ncltune_out[{}] = 1;\n#endif\n", asked[k], k);
  const auto answer = compiler.inspect(probe + "}\n", {options + " -w", {probe_kernel}}, asked.size());
  if (const auto* failure = std::get_if<Failure>(&answer))
    throw InputError("the compiler refuses the source's directives: " + failure->detail);
  const std::string& is_defined = std::get<Inspection>(answer).probed;
  undefined_.clear();
  for (std::size_t k = 0; k < asked.size(); ++k) {
    if (k < branches_.size()) branches_[k].taken = is_defined[k] != 0;
    if (k >= branches_.size() && is_defined[k] == 0) undefined_.insert(asked[k]);
  }
  for (const auto& line : lines_) {
    if (is_compiled(line) && line.is_directive("define")) undefined_.erase(line.tokens[2]);  // An #undef may follow.
  }
}

std::string Conditionals::text_with(const std::string& name, bool all_branches) const {
  std::set<std::size_t> chains;
  for (const Branch& branch : branches_) {
    const bool is_reached = !branch.parent || branches_[*branch.parent].taken;
    if (is_reached && std::ranges::count(branch.condition, name) > 0) chains.insert(branch.first);
  }
  std::string text;
  for (const auto& line : lines_) {
    auto at = line.branch;
    while (at && !chains.contains(branches_[*at].first)) at = branches_[*at].parent;
    if (at ? all_branches : is_compiled(line)) text += line.text + "\n";
  }
  return text;
}

std::map<std::string, Conditionals::Test> Conditionals::tests() const {
  std::set<std::size_t> chains_with_types;
  for (const auto& line : lines_) {
    if (line.branch && has_word(line.tokens, "typedef")) chains_with_types.insert(branches_[*line.branch].first);
  }
  std::map<std::string, Test> tests;
  std::set<std::size_t> decided_chains;
  for (const auto& [condition, parent, first, taken] : branches_) {
    // A branch after the one that is taken can only add values for a macro that is tested already.
    const bool is_reached = !decided_chains.contains(first);
    if (taken) decided_chains.insert(first);
    for (std::size_t k = 0; k < condition.size() && (!parent || branches_[*parent].taken); ++k) {
      if (!tested_.contains(condition[k]) || !(is_reached || tests.contains(condition[k]))) continue;
      Test& test = tests[condition[k]];
      const bool by_definition = (k > 0 && condition[k - 1] == "defined") ||
                                 (k > 1 && condition[k - 2] == "defined" && condition[k - 1] == "(");
      (by_definition ? test.by_definition : test.by_value) = true;
      test.chooses_types |= !by_definition && chains_with_types.contains(first);
      const bool is_compared = k + 2 < condition.size() && (condition[k + 1] == "==" || condition[k + 1] == "!=");
      if (const auto number = is_compared ? parse_number<long>(condition[k + 2]) : std::nullopt)
        test.compared_with.insert(*number);
    }
  }
  return tests;
}

std::map<std::string, Tokens> Conditionals::defaults() const {
  std::map<std::string, Tokens> values;
  for (const auto& line : lines_) {
    if (!line.branch || !is_compiled(line) || !line.is_directive("define") || line.tokens.size() < 5) continue;
    const std::string& name = line.tokens[2];
    const Tokens& condition = branches_[branches_[*line.branch].first].condition;
    if (std::ranges::count(condition, name) > 0 && has_word(condition, "defined"))
      values.emplace(name, Tokens(line.tokens.begin() + 3, line.tokens.end() - 1));
  }
  return values;
}

// Adds definitions that would make the condition `wanted`, as far as a look at its terms shows.
void Conditionals::add_switches(std::span<const std::string> condition, bool wanted, MacroValues& switches) const {
  if (condition.empty()) return;
  for (const bool is_or : {true, false}) {
    const std::vector<Tokens> terms = split_at(condition, is_or ? "||" : "&&");
    if (terms.size() == 1) continue;
    const std::size_t before = switches.size();
    for (const auto& term : terms) {
      if (is_or != wanted || switches.size() == before) add_switches(term, wanted, switches);
    }
    return;
  }
  if (condition[0] == "!") return add_switches(condition.subspan(1), !wanted, switches);
  if (condition[0] == "(") return add_switches(inside(condition, 0), wanted, switches);
  if (condition[0] == "defined") return add_switches(condition.subspan(1), wanted, switches);
  if (!is_undefined(condition[0])) return;
  if (condition.size() == 1 && wanted) switches.emplace(condition[0], "1");
  const auto number = condition.size() == 3 ? parse_number<long>(condition[2]) : std::nullopt;
  if (!number) return;
  const std::string& relation = condition[1];
  const bool equality_holds = relation == "==" || relation == "<=" || relation == ">=";
  const long step = equality_holds == wanted ? 0 : relation == (wanted ? "<" : ">=") ? -1 : 1;
  switches.emplace(condition[0], std::to_string(*number + step));
}

MacroValues Conditionals::switches_for(const Line& line, bool away) const {
  MacroValues switches;
  for (auto at = line.branch; at && !(away && !switches.empty()); at = branches_[*at].parent) {
    const Branch& branch = branches_[*at];
    if (branch.taken && !away) continue;
    // An #else is reached when the first condition of its chain is false.
    const bool is_else = branch.condition.empty();
    add_switches(is_else ? branches_[branch.first].condition : branch.condition, is_else == away, switches);
  }
  return switches;
}

}  // namespace cltune
