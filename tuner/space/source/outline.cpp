#include "space/source/outline.hpp"

#include <algorithm>
#include <set>

#include "space/source/identifier.hpp"
#include "space/source/source.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

using TokenSpan = std::span<const std::string>;

int bracket_step(const std::string& token) {
  return token == "(" || token == "[" || token == "{" ? 1 : token == ")" || token == "]" || token == "}" ? -1 : 0;
}

// The parameters of the `template <...>` that starts at `at`, which is moved past its end.
std::vector<Tokens> read_template_parameters(TokenSpan tokens, std::size_t& at) {
  std::vector<Tokens> parameters(1);
  int depth = 1;
  for (at += 2; at < tokens.size(); ++at) {
    depth += tokens[at] == "<" ? 1 : tokens[at] == ">" ? -1 : tokens[at] == ">>" ? -2 : 0;
    if (depth <= 0) break;
    depth == 1 && tokens[at] == "," ? static_cast<void>(parameters.emplace_back())
                                    : parameters.back().push_back(tokens[at]);
  }
  ++at;
  std::erase(parameters, Tokens());
  return parameters;
}

bool marks_a_kernel(const std::string& token, Language language) {
  return language == Language::cuda ? token == "__global__" : token == "kernel" || token == "__kernel";
}

// `heading` is all between the previous definition and a brace. The last call-like name in it is the function's.
std::optional<FunctionText> read_function(TokenSpan heading, TokenSpan body, Language language) {
  std::optional<FunctionText> function;
  std::size_t at = 0;
  const bool is_template = language == Language::cuda && !heading.empty() && heading.front() == "template";
  const auto of_template = is_template ? read_template_parameters(heading, at) : std::vector<Tokens>();
  const auto marks = [&](const std::string& token) { return marks_a_kernel(token, language); };
  for (; at + 1 < heading.size(); ++at) {
    if (heading[at] == "=") return std::nullopt;
    if (heading[at + 1] != "(") continue;
    const TokenSpan parameters = inside(heading, at + 1);
    if (is_source_identifier(heading[at]) && !heading[at].starts_with("__attribute")) {
      function = {heading[at],
                  std::ranges::any_of(heading.first(at), marks),
                  Tokens(heading.begin(), heading.end()),
                  split_at(parameters, ","),
                  Tokens(body.begin(), body.end()),
                  of_template};
    }
    at += parameters.size() + 2;
  }
  if (function) std::erase(function->parameters, Tokens{"void"});
  return function;
}

bool writes_at(TokenSpan tokens, std::size_t at) {
  if (at > 0 && (tokens[at - 1] == "." || tokens[at - 1] == "->")) return false;  // A member of the same name.
  if (at + 1 == tokens.size() || tokens[at + 1] != "[") return !enclosing_call(tokens, at).starts_with("vload");
  if (at > 0 && (tokens[at - 1] == "&" || tokens[at - 1] == "++" || tokens[at - 1] == "--")) return true;
  std::size_t after = at + 1;
  while (after < tokens.size() && (tokens[after] == "[" || tokens[after] == "."))
    after += tokens[after] == "." ? 2 : inside(tokens, after).size() + 2;
  if (after >= tokens.size()) return false;
  const std::string& next = tokens[after];
  const bool compares = next == "==" || next == "!=" || next == "<=" || next == ">=";
  return (next.ends_with('=') && !compares) || next == "++" || next == "--";
}

// Whether token `at` is the `y` of `*y =`, `*(y + i) =` or `*(global T*)(y + i) =`.
bool assigns_through(TokenSpan tokens, std::size_t at) {
  std::size_t start = at;
  while (start > 0 && tokens[start - 1] == "(") --start;
  const std::size_t end = start == at ? at + 1 : start + inside(tokens, start).size() + 2;
  if (start > 1 && tokens[start - 1] == ")" && tokens[start - 2] == "*") {
    for (--start; start > 0 && tokens[start] != "(";) --start;
  }
  return start > 0 && tokens[start - 1] == "*" && end < tokens.size() && tokens[end] == "=";
}

bool reads_at(TokenSpan tokens, std::size_t at) {
  if (at > 0 && (tokens[at - 1] == "." || tokens[at - 1] == "->")) return false;  // A member of the same name.
  std::size_t after = at + 1;
  while (after < tokens.size() && (tokens[after] == "[" || tokens[after] == "." || tokens[after] == "->"))
    after += tokens[after] == "[" ? inside(tokens, after).size() + 2 : 2;
  if (after > at + 1) return after >= tokens.size() || tokens[after] != "=";
  const std::string call = enclosing_call(tokens, at);
  const bool starts_argument = at > 0 && (tokens[at - 1] == "," || tokens[at - 1] == "(");
  const bool is_store = call.starts_with("vstore") || call.starts_with("write_image") || call.starts_with("get_image_");
  return !(is_store && starts_argument) && !assigns_through(tokens, at);
}

// The variables of the declaration that starts at a token, unless they are constant.
Tokens variables_declared_at(const Tokens& code, std::size_t at) {
  Tokens outer;  // Without what is in brackets, but with the opening ones.
  for (; at < code.size() && code[at] != ";"; ++at) {
    const bool is_attribute = code[at] == "__attribute__" && at + 1 < code.size();
    if (code[at] == "(" && std::ranges::count(outer, "=") == 0) return {};
    if (!is_attribute) outer.push_back(code[at]);
    at += is_attribute ? 1 : 0;
    if (code[at] == "(" || code[at] == "[" || code[at] == "{") at += inside(code, at).size() + 1;
  }
  const bool is_constant = (has_word(outer, "constant") || has_word(outer, "const")) && !has_word(outer, "*");
  if (is_constant || has_word(outer, "typedef")) return {};
  outer.emplace_back(",");
  Tokens names;
  for (std::size_t k = 1; k + 1 < outer.size(); ++k) {
    const bool is_tag = outer[k - 1] == "struct" || outer[k - 1] == "union" || outer[k - 1] == "enum";
    if (is_source_identifier(outer[k]) && !is_tag &&
        (outer[k + 1] == "," || outer[k + 1] == "=" || outer[k + 1] == "["))
      names.push_back(outer[k]);
  }
  return names;
}

}  // namespace

TokenSpan inside(TokenSpan tokens, std::size_t open) {
  int depth = 0;
  for (std::size_t at = open; at < tokens.size(); ++at) {
    depth += bracket_step(tokens[at]);
    if (depth == 0 && at > open) return tokens.subspan(open + 1, at - open - 1);
  }
  return tokens.subspan(std::min(open + 1, tokens.size()));
}

std::vector<Tokens> split_at(TokenSpan tokens, std::string_view separator) {
  std::vector<Tokens> parts(tokens.empty() ? 0 : 1);
  int depth = 0;
  for (const auto& token : tokens) {
    depth += bracket_step(token);
    if (depth == 0 && token == separator) {
      parts.emplace_back();
    } else {
      parts.back().push_back(token);
    }
  }
  return parts;
}

std::string enclosing_call(TokenSpan tokens, std::size_t at) {
  for (int depth = 0; at > 1 && tokens[--at] != ";";) {
    if (tokens[at] == ")" || tokens[at] == "]") ++depth;
    if ((tokens[at] == "(" || tokens[at] == "[") && depth-- == 0) return tokens[at] == "(" ? tokens[at - 1] : "";
  }
  return "";
}

bool has_word(TokenSpan tokens, std::string_view word) {
  return std::ranges::any_of(
      tokens, [&](std::string_view token) { return token.substr(token.starts_with("__") ? 2 : 0) == word; });
}

std::vector<std::string> logical_lines(const std::string& source) {
  std::vector<std::string> lines;
  bool continues = false;
  for (const auto& physical : split(without_comments(source), '\n')) {
    std::string_view line = trim(physical);
    if (!continues) lines.emplace_back();
    continues = line.ends_with('\\');
    line.remove_suffix(continues ? 1 : 0);
    lines.back().append(line).append(" ");
  }
  return lines;
}

const FunctionText* Outline::function(const std::string& name) const {
  const auto found = std::ranges::find_if(functions, [&](const auto& one) { return one.name == name; });
  return found != functions.end() ? &*found : nullptr;
}

Outline outline_of(const std::string& source, Language language) {
  Outline outline;
  for (const auto& line : logical_lines(source)) {
    const Tokens tokens = tokens_of(line);
    if (!line.starts_with('#')) outline.code.insert(outline.code.end(), tokens.begin(), tokens.end());
    if (line.starts_with('#') && tokens.size() > 3 && tokens[1] == "define")
      outline.macros.emplace(tokens[2], Tokens(tokens.begin() + 3, tokens.end() - 1));
  }
  const TokenSpan code = outline.code;
  for (std::size_t begin = 0, at = 0; at < code.size(); ++at) {
    const bool opens_a_scope = language == Language::cuda && code[at] == "{" && at > begin &&
                               (code[at - 1] == "\"C\"" || has_word(code.subspan(begin, at - begin), "namespace"));
    if (code[at] == "{" && !opens_a_scope) {
      // The branches of an #if can leave braces unbalanced, so a body also ends where the next kernel starts.
      TokenSpan body = inside(code, at);
      const auto starts_kernel = [&](const std::string& token) { return marks_a_kernel(token, language); };
      body = {body.begin(), std::ranges::find_if(body, starts_kernel)};
      if (auto function = read_function(code.subspan(begin, at - begin), body, language))
        outline.functions.push_back(std::move(*function));
      at += body.size();
      begin = at + 1;
    } else if (code[at] == ";" || code[at] == "}" || opens_a_scope) {
      begin = at + 1;
    }
  }
  return outline;
}

bool has_one_signature(const std::string& source, const std::string& kernel) {
  Tokens code;
  for (const auto& line : logical_lines(source)) {
    const Tokens tokens = line.starts_with('#') ? Tokens{"#"} : tokens_of(line);
    code.insert(code.end(), tokens.begin(), tokens.end());
  }
  const Tokens start{kernel, "("};
  const Tokens ends{"{", ";"};
  int definitions = 0;
  for (auto at = code.begin(); (at = std::search(at, code.end(), start.begin(), start.end())) != code.end(); ++at) {
    const auto end = std::find_first_of(at, code.end(), ends.begin(), ends.end());
    if (end != code.end() && *end == "{" && (++definitions > 1 || std::find(at, end, "#") != end)) return false;
  }
  return true;
}

std::string declared_name(const Tokens& parameter) {
  std::string name;
  for (std::size_t at = 0; at < parameter.size() && parameter[at] != "=" && parameter[at] != "["; ++at) {
    if (is_source_identifier(parameter[at])) name = parameter[at];
  }
  return name;
}

std::set<std::string> template_parameters(const std::string& source) {
  const Tokens tokens = tokens_of(source);
  std::set<std::string> names;
  for (std::size_t at = 0; at + 1 < tokens.size();) {
    if (tokens[at] != "template" || tokens[at + 1] != "<") {
      ++at;
      continue;
    }
    for (const Tokens& parameter : read_template_parameters(tokens, at)) {
      if (parameter.size() > 1) names.insert(declared_name(parameter));
    }
  }
  for (const auto& line : logical_lines(source)) {
    const Tokens words = line.starts_with('#') ? tokens_of(line) : Tokens();
    if (words.size() < 3 || !(words[1].starts_with("if") || words[1].starts_with("elif"))) continue;
    for (const std::string& word : words) names.erase(word);
  }
  return names;
}

Tokens reachable_from(const Outline& outline, const std::string& kernel) {
  Tokens reached = outline.function(kernel) != nullptr ? Tokens{kernel} : outline.code;
  const auto add = [&](const Tokens& tokens) { reached.insert(reached.end(), tokens.begin(), tokens.end()); };
  std::set<std::string> seen;
  std::set<const void*> added;
  // Pasting can make a longer name of any name, so after a paste each name also reaches those that start with it.
  for (const bool after_paste : {false, true}) {
    if (after_paste && std::ranges::count(reached, "#") < 2) break;
    seen.clear();
    for (std::size_t k = 0; k < reached.size(); ++k) {  // NOLINT(modernize-loop-convert): the list grows
      // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): growing moves the list.
      const std::string name = reached[k];
      if (!is_source_identifier(name) || !seen.insert(name).second) continue;
      const auto is_named = [&](const std::string& other) {
        return other == name || (after_paste && name.size() > 2 && other.starts_with(name));
      };
      for (const auto& function : outline.functions) {
        if (!(function.is_kernel ? function.name == name : is_named(function.name)) || !added.insert(&function).second)
          continue;
        add(function.head);
        add(function.body);
      }
      for (auto macro = outline.macros.lower_bound(name); macro != outline.macros.end() && is_named(macro->first);
           ++macro) {
        if (added.insert(&macro->second).second) add(macro->second);
      }
    }
  }
  return reached;
}

bool uses_lasting_variable(const Outline& outline, const std::string& kernel) {
  const Tokens code = reachable_from(outline, kernel);
  const Tokens& all = outline.code;
  int depth = 0;
  for (std::size_t at = 0; at < all.size(); ++at) {
    const bool starts = all[at] == "static" || (depth == 0 && (at == 0 || all[at - 1] == ";" || all[at - 1] == "}"));
    depth += all[at] == "{" ? 1 : all[at] == "}" ? -1 : 0;
    for (const std::string& name : starts ? variables_declared_at(all, at) : Tokens()) {
      if (std::ranges::count(code, name) > 0) return true;
    }
  }
  return false;
}

bool may_write(const Outline& outline, const FunctionText& function, const std::string& name) {
  const auto writes = [&](const Tokens& tokens) {
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      const bool goes_to_macro = outline.macros.contains(enclosing_call(tokens, tokens[at] == name ? at : 0));
      if (tokens[at] == name && (goes_to_macro || writes_at(tokens, at))) return true;
    }
    return false;
  };
  return writes(function.body) ||
         std::ranges::any_of(outline.macros, [&](const auto& one) { return writes(one.second); });
}

bool may_read(const Outline& outline, const FunctionText& function, const std::string& name) {
  const auto reads = [&](const Tokens& tokens) {
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      if (tokens[at] == name && reads_at(tokens, at)) return true;
    }
    return false;
  };
  return reads(function.body) ||
         std::ranges::any_of(outline.macros, [&](const auto& one) { return reads(one.second); });
}

}  // namespace cltune
