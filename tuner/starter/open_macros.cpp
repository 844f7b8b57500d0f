#include "starter/open_macros.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include <cltune/error.hpp>

#include "device/driver_words.hpp"
#include "space/source/identifier.hpp"
#include "starter/cuda_drafts.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

constexpr std::size_t most_builds = 200;
constexpr std::size_t errors_shown = 5;
constexpr std::size_t most_guesses_shown = 12;

std::vector<std::string> errors_in(const Failure& failure) {
  std::vector<std::string> errors = split(failure.log, '\n');
  std::erase_if(errors, [](const std::string& line) { return line.find("error:") == std::string::npos; });
  return errors.empty() ? std::vector{failure.detail} : errors;
}

// Every OpenCL compiler in use is built on Clang, and these are its words for a name that nothing declares.
std::set<std::string> undefined_in(const std::vector<std::string>& errors) {
  constexpr std::array<std::string_view, 4> phrases{"undeclared identifier '", "unknown type name '",
                                                    "implicit declaration of function '", "undeclared function '"};
  std::set<std::string> names;
  for (const auto& error : errors) {
    for (const auto phrase : phrases) {
      const std::size_t at = error.find(phrase);
      if (at != std::string::npos) names.insert(split(error.substr(at + phrase.size()), '\'').front());
    }
    if (error.ends_with("\" is undefined")) names.insert(split(error, '"').end()[-2]);  // NVRTC's.
  }
  return names;
}

bool is_type_word(const std::string& word) {
  return parse_element_type(word) || word == "void" || word == "const" || word == "unsigned" || word == "struct";
}

bool is_value(const std::string& token) { return is_identifier(token) || (token[0] >= '0' && token[0] <= '9'); }

// The role that the first telling use of a name shows, and the value to try first.
std::pair<MacroRole, std::string> first_guess(const Tokens& code, const std::string& name) {
  for (std::size_t k = 2; k + 3 < code.size(); ++k) {
    if (code[k] != name || code[k - 1] == "defined") continue;
    const std::string& before = code[k - 1];
    const std::string& next = code[k + 1];
    const bool in_list = before == "(" || before == ",";
    if (next == "const" && code[k + 2] == "*") return {MacroRole::type, "float"};
    const bool of_pointer = code[k + 2] == "*" || (is_identifier(code[k + 2]) && code[k + 3] == "*");
    if (is_type_word(next) || (in_list && is_identifier(next) && of_pointer)) {
      return {MacroRole::qualifier, next == "void" && !of_pointer ? "__kernel"
                                    : in_list && of_pointer       ? "__global"
                                                                  : ""};
    }
    if (before == "*" && is_identifier(next)) return {MacroRole::qualifier, ""};
    if (next == "(" && before != "define") return {MacroRole::function, ""};
    const bool is_cast = before == "(" && next == ")" && (!is_identifier(code[k - 2]) || code[k - 2] == "return") &&
                         (is_value(code[k + 2]) || code[k + 2] == "(");
    const bool is_qualified = before == "const" || before == "typedef" || has_word({&before, 1}, "global") ||
                              has_word({&before, 1}, "local") || has_word({&before, 1}, "constant");
    if (is_cast || is_qualified || is_identifier(next) || (before == "(" && code[k - 2] == "sizeof"))
      return {MacroRole::type, "float"};
  }
  return {MacroRole::number, "1"};
}

std::vector<std::string> values_to_try(MacroRole role) {
  switch (role) {
    case MacroRole::number: return {"1", "4", "16", "float", "int", ""};
    case MacroRole::type: return {"float", "int", "uchar", "float2", "float4", "1"};
    case MacroRole::function: return {"", "max", "convert_float", "convert_int"};
    case MacroRole::qualifier: return {"", "__global", "__local", "__kernel"};
    case MacroRole::flag: break;
  }
  return {"1"};
}

class MacroSearch {
 public:
  MacroSearch(Worker& compiler, const std::string& source, Conditionals& conditionals, const MacroValues& given)
      : compiler_(compiler), source_(source), conditionals_(conditionals), found_{given} {
    for (const auto& function : outline_of(source, language_).functions) {
      if (function.is_kernel) add_kernel(function.name);
      if (function.is_kernel) instances_.try_emplace(function.name, guessed_instance(function));
    }
  }

  BuildableSource run(const std::string& wanted, const FindDefinition& find_definition) {
    const std::string kernel = plain_kernel_name(wanted);
    if (language_ == Language::cuda) {
      if (found_.kernels.empty() && wanted.empty())
        throw InputError("no kernel was found; it should hold `__global__ void NAME(...) {...}`");
      const auto guess = instances_.find(wanted.empty() ? found_.kernels.front() : wanted);
      built_kernels_ = {guess != instances_.end() ? guess->second : wanted};
    }
    for (;;) {
      conditionals_.resolve(compiler_, as_options(found_.macros));
      if (switch_on_kernel(kernel) || avoid_error_directive()) continue;
      const auto result = build(found_.macros);
      if (const auto* inspection = std::get_if<Inspection>(&result)) return finish(*inspection, kernel);
      const std::vector<std::string> errors = errors_in(std::get<Failure>(result));
      if (find_definition) found_.missing_file = find_definition(lacking(undefined_in(errors)));
      if (found_.missing_file) return found_;
      if (builds_ > most_builds || !(define(undefined_in(errors)) || define(qualifier_macros()) || improve(errors)))
        give_up(errors);
    }
  }

 private:
  bool has_kernel(const std::string& name) const { return std::ranges::count(found_.kernels, name) > 0; }

  void add_kernel(const std::string& name) {
    if (!has_kernel(name)) found_.kernels.push_back(name);
  }

  std::variant<Inspection, Failure> build(const MacroValues& macros) {
    ++builds_;
    return compiler_.inspect(source_, {as_options(macros), built_kernels_});
  }

  Tokens compiled_tokens() const {
    Tokens tokens{";", ";"};  // With padding at both ends, every token has neighbours to look at.
    for (const auto& line : conditionals_.lines()) {
      if (conditionals_.is_compiled(line) && !line.is_directive("error") && !line.is_directive("pragma")) {
        // A #define's own name would look like a type before its value.
        tokens.insert(tokens.end(), line.tokens.begin() + (line.is_directive("define") ? 3 : 0), line.tokens.end());
      }
    }
    tokens.resize(tokens.size() + 3, ";");
    return tokens;
  }

  // A switch that the code uses too gets a value that fits that use.
  bool add(const MacroValues& switches) {
    const Tokens code = compiled_tokens();
    bool any = false;
    for (const auto& [name, value] : switches) {
      if (found_.macros.contains(name)) continue;
      const auto [role, use] = first_guess(code, name);
      const bool is_used = std::ranges::count(code, name) > 0;
      found_.guessed[name] = is_used ? role : MacroRole::flag;
      found_.macros[name] = role == MacroRole::number ? value : use;
      any = true;
    }
    return any;
  }

  // Switches on the first line that `is_wanted` accepts, unless the compiler already sees such a line.
  template <class Test>
  bool switch_on(Test is_wanted) {
    const auto& lines = conditionals_.lines();
    const auto is_seen = [&](const auto& line) { return conditionals_.is_compiled(line) && is_wanted(line); };
    return std::ranges::none_of(lines, is_seen) && std::ranges::any_of(lines, [&](const auto& line) {
             return is_wanted(line) && add(conditionals_.switches_for(line));
           });
  }

  bool switch_on_kernel(const std::string& kernel) {
    return switch_on([&](const Conditionals::Line& line) {
      const auto is_named = [&](const std::string& name) {
        return (kernel.empty() || name == kernel) && line.tokens[0] != "#" && has_word(line.tokens, name);
      };
      return std::ranges::any_of(found_.kernels, is_named);
    });
  }

  bool avoid_error_directive() {
    return std::ranges::any_of(conditionals_.lines(), [&](const auto& line) {
      return line.is_directive("error") && conditionals_.is_compiled(line) &&
             add(conditionals_.switches_for(line, /*away=*/true));
    });
  }

  static bool defines(const Conditionals::Line& line, const std::string& name) {
    return (line.is_directive("define") && line.tokens[2] == name) ||
           (line.tokens[0] == "typedef" && line.tokens.size() > 2 && line.tokens.end()[-2] == name);
  }

  // Those of the names that are used as types or functions, and that no other branch would define.
  std::set<std::string> lacking(std::set<std::string> names) const {
    const Tokens code = compiled_tokens();
    const auto& lines = conditionals_.lines();
    std::erase_if(names, [&](const std::string& name) {
      const MacroRole role = first_guess(code, name).first;
      const auto could_define = [&](const auto& line) {
        return !conditionals_.is_compiled(line) && defines(line, name);
      };
      return (role != MacroRole::type && role != MacroRole::function) || std::ranges::any_of(lines, could_define);
    });
    return names;
  }

  // A name that the source defines in a branch that is not taken gets that definition, and any other name a guess.
  bool define(std::set<std::string> names) {
    for (const auto& name : names) {
      if (switch_on([&](const Conditionals::Line& line) { return defines(line, name); })) return true;
    }
    // After a parameter whose type is unknown, the compiler calls the parameter undefined too.
    for (const auto& function : outline_of(conditionals_.compiled_text(), language_).functions) {
      for (const Tokens& parameter : function.parameters) {
        if (parameter.size() > 1) names.erase(parameter.back());
      }
    }
    const Tokens code = compiled_tokens();
    bool any = false;
    for (const auto& name : names) {
      if (found_.macros.contains(name) || !is_identifier(name) || is_declared(code, name)) continue;
      std::tie(found_.guessed[name], found_.macros[name]) = first_guess(code, name);
      any = true;
    }
    return any;
  }

  // After a declaration whose type is unknown, the compiler calls the declared name undefined too.
  static bool is_declared(const Tokens& code, const std::string& name) {
    for (std::size_t k = 2; k + 1 < code.size(); ++k) {
      if (code[k] != name) continue;
      const bool after_a_type = is_identifier(code[k - 1]) && code[k - 1] != "return" && code[k - 1] != "case";
      if (code[k + 1] == "=" ||
          (after_a_type && !is_identifier(code[k + 1]) && code[k + 1] != "*" && code[k + 1] != "("))
        return true;
    }
    return false;
  }

  // A macro for `restrict` makes a syntax error, which names nothing.
  std::set<std::string> qualifier_macros() const {
    std::set<std::string> names;
    const Outline outline = outline_of(conditionals_.compiled_text(), language_);
    for (const auto& function : outline.functions) {
      for (const Tokens& parameter : function.parameters) {
        if (parameter.size() < 4 || parameter.end()[-3] != "*") continue;
        const std::string& word = parameter.end()[-2];
        if (is_identifier(word) && word != lower_case(word) && !outline.macros.contains(word)) names.insert(word);
      }
    }
    return names;
  }

  // Keeps the first change that leaves fewer errors: no macro, another value for all types at once, since they often
  // must agree, and then another value for one macro at a time.
  bool improve(const std::vector<std::string>& errors) {
    std::vector<MacroValues> trials;
    // After a faulty declaration the compiler calls the names that it declares undefined, so a guess may be no macro.
    for (const auto& guess : found_.guessed) trials.emplace_back(found_.macros).erase(guess.first);
    for (const auto& value : values_to_try(MacroRole::type)) {
      MacroValues& trial = trials.emplace_back(found_.macros);
      for (const auto& [name, role] : found_.guessed) trial[name] = role == MacroRole::type ? value : trial[name];
    }
    for (const auto& [name, role] : found_.guessed) {
      for (const auto& value : values_to_try(role)) trials.emplace_back(found_.macros)[name] = value;
    }
    for (const auto& trial : trials) {
      if (trial == found_.macros || builds_ > most_builds || !tried_.insert(trial).second) continue;
      const auto result = build(trial);
      const auto* failure = std::get_if<Failure>(&result);
      if (failure != nullptr && errors_in(*failure).size() >= errors.size()) continue;
      found_.macros = trial;
      std::erase_if(found_.guessed, [&](const auto& guess) { return !trial.contains(guess.first); });
      return true;
    }
    return false;
  }

  [[noreturn]] void give_up(std::vector<std::string> errors) const {
    errors.resize(std::min(errors.size(), errors_shown));
    if (const std::string advice = advice_on_host_code(source_); language_ == Language::cuda && !advice.empty())
      throw InputError(fmt::format("it does not build as CUDA:\n  {}\n{}", join(errors, "\n  "), advice));
    const bool guessed = !found_.guessed.empty() && found_.guessed.size() <= most_guesses_shown;
    throw InputError(fmt::format(
        "it does not build as {}{}:\n  {}\nGive macros with -D NAME=VALUE, and folders of includes with -I. {}",
        language_ == Language::cuda ? "CUDA" : "OpenCL C", guessed ? ", even with " + as_options(found_.macros) : "",
        join(errors, "\n  "),
        language_ == Language::cuda ? "--kernel takes a template's arguments too, as in 'fir<4, float>'."
                                    : "If a program makes or holds the source, `cltune capture` takes it from there."));
  }

  BuildableSource finish(const Inspection& inspection, const std::string& kernel) {
    std::map<std::string, Signature> built;
    for (Signature signature : inspection.signatures) {
      signature.kernel = plain_kernel_name(signature.kernel);
      built[signature.kernel] = signature;
      add_kernel(signature.kernel);
    }
    if (found_.kernels.empty()) throw InputError("no kernel was found; it should hold `kernel void NAME(...) {...}`");
    for (const auto& name : found_.kernels) {
      if (!built.contains(name) || !(kernel.empty() || kernel == name)) continue;
      found_.signature = built.at(name);
      return found_;
    }
    if (!kernel.empty() && !has_kernel(kernel)) throw InputError(unknown_word("kernel", kernel, found_.kernels));
    throw InputError(fmt::format("an #if leaves out the kernel '{}' on this device; give its macros with -D NAME=VALUE",
                                 kernel.empty() ? found_.kernels.front() : kernel));
  }

  Worker& compiler_;
  const Language language_ = compiler_.language();
  std::map<std::string, std::string> instances_;  // By each kernel's plain name.
  std::vector<std::string> built_kernels_;
  const std::string& source_;
  Conditionals& conditionals_;
  BuildableSource found_;
  std::set<MacroValues> tried_;
  std::size_t builds_ = 0;
};

}  // namespace

BuildableSource make_buildable(Worker& compiler, const std::string& source, Conditionals& conditionals,
                               const std::string& kernel, const MacroValues& given,
                               const FindDefinition& find_definition) {
  return MacroSearch(compiler, source, conditionals, given).run(kernel, find_definition);
}

}  // namespace cltune
