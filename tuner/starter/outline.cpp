#include "starter/outline.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <span>

#include "space/source/source.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

using Tokens = std::span<const std::string>;

// Strips a leading "__", because "__global" and "global" mean the same.
std::string_view bare(std::string_view token) { return token.starts_with("__") ? token.substr(2) : token; }

bool holds(Tokens tokens, std::string_view word) {
  return std::any_of(tokens.begin(), tokens.end(), [&](const auto& token) { return bare(token) == word; });
}

// The tokens inside the bracket that opens at `open`.
Tokens inside(Tokens tokens, std::size_t open) {
  int depth = 0;
  for (std::size_t at = open; at < tokens.size(); ++at) {
    if (tokens[at] == "(" || tokens[at] == "[" || tokens[at] == "{") ++depth;
    if ((tokens[at] == ")" || tokens[at] == "]" || tokens[at] == "}") && --depth == 0)
      return tokens.subspan(open + 1, at - open - 1);
  }
  return tokens.subspan(std::min(open + 1, tokens.size()));
}

std::vector<Tokens> split_at_commas(Tokens tokens) {
  std::vector<Tokens> parts;
  std::size_t begin = 0;
  for (std::size_t at = 0; at <= tokens.size(); ++at) {
    if (at < tokens.size() && tokens[at] == "(") at += inside(tokens, at).size() + 1;
    if (at < tokens.size() && tokens[at] != ",") continue;
    if (at > begin) parts.push_back(tokens.subspan(begin, std::min(at, tokens.size()) - begin));
    begin = at + 1;
  }
  return parts;
}

// The function whose argument list directly encloses token `at`, or "" if there is none in that statement.
std::string enclosing_call(Tokens tokens, std::size_t at) {
  for (int depth = 0; at > 1 && tokens[--at] != ";";) {
    if (tokens[at] == ")" || tokens[at] == "]") ++depth;
    if ((tokens[at] == "(" || tokens[at] == "[") && depth-- == 0) return tokens[at] == "(" ? tokens[at - 1] : "";
  }
  return "";
}

class Outliner {
 public:
  explicit Outliner(const std::string& source) : tokens_(tokens_of(source)) {
    for (std::size_t k = 0; k + 3 < tokens_.size(); ++k) {
      const std::size_t skip = tokens_[k + 1] == "unsigned" && tokens_[k + 3] != ";" ? 1 : 0;
      if (tokens_[k] == "typedef")
        aliases_.emplace(tokens_[k + 2 + skip], (skip != 0 ? "u" : "") + tokens_[k + 1 + skip]);
      if (tokens_[k] != "#" || tokens_[k + 1] != "define") continue;
      aliases_.emplace(tokens_[k + 2], tokens_[k + 3]);
      const Tokens rest = Tokens(tokens_).subspan(k + 3);
      fixed_macros_.emplace(tokens_[k + 2], Tokens(rest.begin(), std::find(rest.begin(), rest.end(), "\n")));
    }
    for (const auto& name : open_macros()) fixed_macros_.erase(name);
  }

  std::vector<KernelOutline> kernels() const {
    std::vector<KernelOutline> found;
    for (std::size_t k = 0; k < tokens_.size(); ++k) {
      if (bare(tokens_[k]) != "kernel") continue;
      if (auto kernel = read_kernel(k)) found.push_back(std::move(*kernel));
    }
    return found;
  }

  std::vector<std::string> open_macros() const {
    std::set<std::string> declared;
    std::set<std::string> settable;
    std::vector<std::string> used;
    std::size_t declared_until = 0;  // The end of an enum's body, or of a macro's own arguments.
    for (std::size_t k = 1; k + 1 < tokens_.size(); ++k) {
      const std::string& token = tokens_[k];
      const std::string& before = tokens_[k - 1];
      if ((token == "{" && (before == "enum" || (k > 1 && tokens_[k - 2] == "enum"))) ||
          (token == "(" && k > 1 && tokens_[k - 2] == "define")) {
        const Tokens names = inside(tokens_, k);
        const bool is_list =
            std::all_of(names.begin(), names.end(), [](const auto& t) { return t == "," || is_identifier(t); });
        if (token == "{" || is_list) declared_until = k + names.size();
      }
      if (!is_macro_like(token)) continue;
      if (before == "define" && k > 3 && tokens_[k - 4] == token && tokens_[k + 1] != "\n") settable.insert(token);
      const bool follows_type = resolve(before) || (before == "*" && k > 1 && resolve(tokens_[k - 2])) ||
                                before == "restrict" || before == "struct" || before == "}" || before == "void";
      if (k <= declared_until || before == "define" || follows_type || tokens_[k + 1] == "(") declared.insert(token);
      if (std::count(used.begin(), used.end(), token) == 0) used.push_back(token);
    }
    std::erase_if(used, [&](const auto& name) { return declared.contains(name) && !settable.contains(name); });
    return used;
  }

  std::map<std::string, int> own_values() const {
    std::map<std::string, int> values;
    for (const auto& [name, text] : aliases_) {
      if (text.size() < 7 && text.find_first_not_of("0123456789") == std::string::npos) values[name] = std::stoi(text);
    }
    return values;
  }

 private:
  static bool is_macro_like(const std::string& token) {
    constexpr std::array prefixes{"_", "CL_", "CLK_", "FLT_", "DBL_", "HALF_", "M_", "FP_", "HUGE_"};
    constexpr std::array words{"OPENCL", "EXTENSION", "NULL", "NAN", "INFINITY", "MAXFLOAT", "ON", "OFF", "CHAR_BIT"};
    const std::string stem = lower_case(token.substr(0, token.find('_')));
    const bool is_limit =
        (token.ends_with("_MAX") || token.ends_with("_MIN")) && (parse_element_type(stem) || stem.ends_with("shrt"));
    return is_identifier(token) &&
           std::none_of(token.begin(), token.end(), [](char c) { return c >= 'a' && c <= 'z'; }) &&
           std::none_of(prefixes.begin(), prefixes.end(),
                        [&](const char* prefix) { return token.starts_with(prefix); }) &&
           std::count(words.begin(), words.end(), token) == 0 && !is_limit;
  }

  std::optional<ElementType> resolve(std::string name) const {
    for (int depth = 0; depth < 8 && aliases_.contains(name); ++depth) name = aliases_.at(name);
    return parse_element_type(name == "unsigned" ? "uint" : name);
  }

  // Translates C integer arithmetic into a space's expression. The source's own macros are expanded, because a space
  // cannot see them.
  std::string as_expression(Tokens tokens, int depth = 0) const {
    std::string text;
    for (const auto& token : tokens) {
      if (depth < 8 && fixed_macros_.contains(token)) {
        text += as_expression(fixed_macros_.at(token), depth + 1);
      } else if (token.front() >= '0' && token.front() <= '9') {
        text += token.substr(0, token.find_first_of("uUlL"));
      } else {
        text += token == "/" ? "//" : token;
      }
    }
    return text;
  }

  std::optional<KernelOutline> read_kernel(std::size_t keyword_at) const {
    const Tokens all = tokens_;
    std::size_t begin = keyword_at;
    while (begin > 0 && all[begin - 1] != ";" && all[begin - 1] != "}" && all[begin - 1] != "\n") --begin;
    KernelOutline kernel;
    for (std::size_t at = begin; at + 1 < all.size() && all[at] != ";"; ++at) {
      if (all[at] == "reqd_work_group_size") {
        for (const Tokens size : split_at_commas(inside(all, at + 1))) {
          kernel.required_local.push_back(as_expression(size));
          if (kernel.required_local.back() != "1")
            kernel.dimensions = std::min<std::size_t>(kernel.required_local.size(), 3);
        }
      }
      if (all[at + 1] != "(" || at <= keyword_at || (all[at - 1] != "void" && all[at - 1] != ")") ||
          bare(all[at]) == "attribute__")
        continue;
      const Tokens declarations = inside(all, at + 1);
      const std::size_t body_at = at + declarations.size() + 3;
      if (body_at >= all.size() || all[body_at] != "{") return std::nullopt;
      const Tokens body = inside(all, body_at);
      kernel.name = all[at];
      for (const Tokens declaration : split_at_commas(declarations)) {
        if (declaration.size() > 1) kernel.arguments.push_back(read_argument(declaration, body));
      }
      for (std::size_t k = 0; k + 2 < body.size(); ++k) {
        const bool asks_place =
            body[k].starts_with("get_") && body[k + 1] == "(" && (body[k + 2] == "1" || body[k + 2] == "2");
        if (asks_place) kernel.dimensions = std::max<std::size_t>(kernel.dimensions, body[k + 2] == "1" ? 2 : 3);
      }
      return kernel;
    }
    return std::nullopt;
  }

  ArgumentOutline read_argument(Tokens declaration, Tokens body) const {
    constexpr std::array qualifiers{"global",     "local",    "constant",  "private",    "const",  "restrict",
                                    "restrict__", "volatile", "read_only", "write_only", "signed", "struct"};
    std::vector<std::string> words;
    for (const auto& token : declaration) {
      if (is_identifier(token) && std::count(qualifiers.begin(), qualifiers.end(), bare(token)) == 0)
        words.push_back(token);
    }
    words.resize(std::max<std::size_t>(words.size(), 2));
    ArgumentOutline argument{.name = words.back(),
                             .spelling = words[0] == "unsigned" && words.size() > 2 ? "u" + words[1] : words[0]};
    argument.type = resolve(argument.spelling);
    argument.constant = holds(declaration, "constant");
    if (holds(declaration, "local")) argument.kind = ArgumentOutline::Kind::local;
    if (!holds(declaration, "global") && !argument.constant) return argument;
    argument.kind = ArgumentOutline::Kind::buffer;
    for (std::size_t k = 0; k < body.size(); ++k) {
      if (body[k] != argument.name) continue;
      const std::string call = enclosing_call(body, k);
      const std::string width = call.substr(std::min(call.find_first_of("123456789"), call.size()), 2);
      if ((call.starts_with("vload") || call.starts_with("vstore")) && !width.empty())
        argument.stride = std::stoul(width);
      argument.atomic |= call.starts_with("atom") && (body[k - 1] == "&" || body[k - 1] == "(");
    }
    const auto star = std::find(declaration.begin(), declaration.end(), "*");
    if (!argument.constant && !holds({declaration.begin(), star}, "const"))
      argument.access = access_in(body, argument.name);
    return argument;
  }

  // Guesses a buffer's access from the kernel's body. Any use other than `name[...]`, vload or vstore could do
  // anything, so it counts as both a read and a write.
  static Access access_in(Tokens body, const std::string& name) {
    bool read = false;
    bool written = false;
    for (std::size_t k = 0; k + 1 < body.size(); ++k) {
      if (body[k] != name) continue;
      if (const std::string call = enclosing_call(body, k);
          body[k + 1] != "[" && (call.starts_with("vload") || call.starts_with("vstore"))) {
        (call.starts_with("vload") ? read : written) = true;
        continue;
      }
      const std::size_t after = k + 3 + inside(body, k + 1).size();
      const bool plain = body[k + 1] == "[" && after < body.size() && body[after] != "." &&
                         (k == 0 || (body[k - 1] != "&" && body[k - 1] != "++" && body[k - 1] != "--"));
      const std::string next = plain ? body[after] : "+=";
      const bool compares = next == "==" || next == "!=" || next == "<=" || next == ">=";
      read |= next != "=";
      written |= (next.ends_with('=') && !compares) || next == "++" || next == "--";
    }
    return !written ? Access::in : read ? Access::inout : Access::out;
  }

  std::vector<std::string> tokens_;
  std::map<std::string, std::string> aliases_;
  std::map<std::string, Tokens> fixed_macros_;
};

}  // namespace

SourceOutline outline_of(const std::string& source) {
  const Outliner outliner(source);
  return {outliner.kernels(), outliner.open_macros(), outliner.own_values()};
}

}  // namespace cltune
