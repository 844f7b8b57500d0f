#include "space/lint.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <cltune/error.hpp>

#include "space/fingerprint.hpp"
#include "space/read/formula_reader.hpp"
#include "space/source/identifier.hpp"
#include "space/source/source.hpp"

namespace cltune {
namespace {

bool is_argument(const Space& space, std::size_t buffer) {
  bool found = space.buffers[buffer].is_symbol;
  for_each_step(space.steps, [&](const StepSpec& step) {
    for (const auto& argument : step.arguments) {
      for (const std::size_t named : buffers_of(argument)) found |= named == buffer;
    }
  });
  return found;
}

// The source's #defines of the space's macros, except those inside an #if that tests the macro.
std::vector<MacroDefinition> overriding_definitions(const Space& space) {
  std::vector<MacroDefinition> definitions = macro_definitions(space.source);
  const bool as_kernel_tuner = std::ranges::any_of(
      space.options, [](const Template& option) { return fixed_text(option) == "-D kernel_tuner=1"; });
  std::erase_if(definitions, [&](const MacroDefinition& definition) {
    const auto is_it = [&](const Definition& macro) { return macro.name == definition.name; };
    return definition.guarded || (definition.standalone && as_kernel_tuner) ||
           std::ranges::none_of(space.macros, is_it);
  });
  return definitions;
}

// The macros that options such as "-DSTEP={step}" set from a parameter or a size.
std::set<std::string> macros_in_options(const Space& space) {
  std::set<std::string> names;
  for (const auto& option : space.options) {
    for (std::size_t part = 0; part + 1 < option.parts.size(); ++part) {
      const auto* text = std::get_if<std::string>(&option.parts[part]);
      const std::size_t flag = text != nullptr ? text->rfind("-D") : std::string::npos;
      if (flag != std::string::npos) names.emplace(trim(split(text->substr(flag + 2), '=').front()));
    }
  }
  for (const auto& macro : space.macros) names.erase(macro.name);
  return names;
}

// A macro turns a variable of the same name into a number, and the compiler's message about that is a riddle.
void warn_of_name_clashes(const Space& space, std::vector<Diagnostic>& warnings) {
  const std::vector<std::string> tokens = tokens_of(space.source);
  const auto is_type = [](const std::string& word) {
    return parse_element_type(word) || word == "size_t" || word == "bool" || word == "unsigned";
  };
  for (const auto& macro : space.macros) {
    bool declared = false;
    bool tested = false;
    for (std::size_t k = 2; k < tokens.size(); ++k) {
      if (tokens[k] != macro.name) continue;
      const std::string& before = tokens[k - 1];
      declared |= is_type(before) || (before == "*" && is_type(tokens[k - 2])) || before == "." || before == "->";
      tested |= before == "ifdef" || before == "ifndef" || before == "undef" || before == "defined" ||
                tokens[k - 2] == "defined";
    }
    if (!declared || tested) continue;
    // A parameter whose values are strings, such as the names of functions, can stand in a declaration.
    const auto& lists = space.parameters;
    const auto list = std::ranges::find_if(lists, [&](const auto& one) { return one.name == macro.name; });
    if (list == lists.end() || list->formula.expression.canonical().find_first_of("'\"") != std::string::npos) continue;
    warnings.emplace_back(fmt::format(
        "{}: '{}' is passed as a macro, but the source also uses that name for a variable or a member; rename one of "
        "them, or list the parameters that are macros in 'defines'",
        macro.formula.place, macro.name));
  }
}

std::string guard_advice(const std::string& macro) {
  return fmt::format("remove it, or put it inside #ifndef {}", macro);
}

void warn_of_likely_mistakes(const Space& space, const std::set<std::string>& identifiers,
                             std::vector<Diagnostic>& warnings) {
  std::vector<MacroDefinition> overriding = overriding_definitions(space);
  const std::set<std::string> in_options = macros_in_options(space);
  for (auto& definition : macro_definitions(space.source)) {
    if (!definition.guarded && in_options.contains(definition.name)) overriding.push_back(std::move(definition));
  }
  for (const auto& name : in_options) {
    if (!is_identifier(name) || identifiers.contains(name) || space.source.find("##") != std::string::npos) continue;
    warnings.emplace_back(fmt::format("{}: options: the source never uses the macro '{}'{}", space.path, name,
                                      did_you_mean(name, {identifiers.begin(), identifiers.end()})));
  }
  warn_of_name_clashes(space, warnings);
  for (const auto& definition : overriding) {
    warnings.emplace_back(fmt::format("{}: if this #define is reached, it overrides the tuned value of {}; {}",
                                      definition.place, definition.name, guard_advice(definition.name)));
  }
  for_each_step(space.steps, [&](const StepSpec& step) {
    const std::string kernel = plain_kernel_name(fixed_text(step.kernel).value_or(""));
    if (kernel.empty() || identifiers.contains(kernel) || space.source.find("##") != std::string::npos) return;
    warnings.emplace_back(fmt::format("{}: the source has no kernel '{}'{}", step.kernel.place, kernel,
                                      did_you_mean(kernel, {identifiers.begin(), identifiers.end()})));
  });
  const std::string text = without_comments(space.definition);
  for (std::size_t at = text.find('^'); at != std::string::npos; at = text.find('^', at + 1)) {
    const std::size_t end = text.find_last_not_of(' ', at - 1) + 1;
    const std::size_t begin = text.find_last_of(" \"([,+-*/<>=", end - 1) + 1;
    const std::string base = text.substr(begin, end - begin);
    const std::size_t line_start = text.rfind('\n', at) + 1;
    if ((base != "2" && base != "10") || text.find("\"description\"", line_start) < at) continue;
    // A translated T1 file has other line numbers than the user's file.
    const std::string line =
        !space.is_t1 ? fmt::format(":{}", std::count(text.begin(), text.begin() + at, '\n') + 1) : "";
    warnings.emplace_back(fmt::format("{}{}: ^ is exclusive or; a power is written {}**k", space.path, line, base));
  }
}

bool is_its_own_reference(const Space& space, const CheckSpec& check) {
  const auto* reference = std::get_if<KernelReference>(&check.reference);
  return reference != nullptr && reference->json.empty() && fixed_text(space.steps.front().kernel) &&
         fixed_text(reference->steps.front().kernel) == fixed_text(space.steps.front().kernel);
}

}  // namespace

void require_free_macros(const Space& space) {
  for (const auto& definition : overriding_definitions(space)) {
    if (definition.conditional) continue;
    throw InputError(fmt::format("{}: {}: this #define overrides the tuned value of {}; {}", space.path,
                                 definition.place, definition.name, guard_advice(definition.name)));
  }
  for (const auto& option : space.options) {
    const auto* start = option.parts.empty() ? nullptr : std::get_if<std::string>(&option.parts.front());
    const std::vector<std::string> tokens = tokens_of(start != nullptr ? *start : "");
    for (const auto& macro : space.macros) {
      for (std::size_t k = 1; k < tokens.size(); ++k) {
        const bool spaced = tokens[k] == "D" && k + 1 < tokens.size() && tokens[k + 1] == macro.name;
        if (tokens[k - 1] != "-" || (tokens[k] != "D" + macro.name && !spaced)) continue;
        // "-DWIDTH={WIDTH}" only says again what would be passed anyway.
        if (option.parts.size() > 1) continue;
        throw InputError(
            fmt::format("{}: this option overrides the tuned value of {}; remove it", option.place, macro.name));
      }
    }
  }
}

void require_symbols(const Space& space) {
  if (space.generator || std::ranges::none_of(space.buffers, &BufferSpec::is_symbol)) return;
  const std::set<std::string> identifiers = identifiers_of(space.source);
  for (const BufferSpec& buffer : space.buffers) {
    if (!buffer.is_symbol || identifiers.contains(buffer.name)) continue;
    throw InputError(fmt::format("{}: the source has no __constant__ or __device__ variable '{}'{}",
                                 place_in(space.path, "buffers." + buffer.name, &space.translated_places), buffer.name,
                                 did_you_mean(buffer.name, {identifiers.begin(), identifiers.end()})));
  }
}

std::vector<Diagnostic> warnings_about(const Space& space) {
  std::vector<Diagnostic> warnings = space.source_warnings;
  if (!space.refusals.empty()) return warnings;
  if (space.test.checks.empty() && space.is_t1) {
    warnings.emplace_back(space.path +
                          ": there are no ReferenceArguments, so results are unverified and a wrong kernel can win; "
                          "`cltune init` turns this file into a space, to which you can add a check");
  } else if (space.test.checks.empty()) {
    warnings.push_back(
        {{"there is no ", Option::check, ", so results are unverified and a wrong kernel can win"}, space.path});
    warnings.back().kind = Diagnostic::Kind::no_check;
  }
  if (std::ranges::any_of(space.test.checks, std::bind_front(is_its_own_reference, std::cref(space)))) {
    warnings.emplace_back(space.path +
                          ": a check's reference is the default configuration, which proves only that the others agree "
                          "with it; give 'expected' to prove them right");
  }
  const std::set<std::size_t> reads = measurement_reads(space);
  const std::set<std::string> identifiers = identifiers_of(space.source);
  for (std::size_t k = 0; k < space.parameters.size(); ++k) {
    if (reads.contains(space.slots.parameters + k) || space.generator) continue;
    const auto& [name, values] = space.parameters[k];
    const std::string why = identifiers.contains(name)
                                ? "the source uses it, but 'defines' does not list it"
                                : "no kernel, option, buffer or launch uses it" +
                                      did_you_mean(name, {identifiers.begin(), identifiers.end()});
    warnings.emplace_back(fmt::format("{}: the parameter '{}' changes nothing: {}", values.place, name, why));
  }
  for (std::size_t k = 0; k < space.buffers.size(); ++k) {
    const BufferSpec& buffer = space.buffers[k];
    const std::string place = place_in(space.path, "buffers." + buffer.name, &space.translated_places);
    if (!is_argument(space, k) &&
        (buffer.is_output() || !(space.is_from_call(buffer) || reads.contains(space.slots.buffers + k)))) {
      warnings.emplace_back(place + ": no kernel gets this buffer");
    } else if (buffer.is_output() && !space.test.covers(k) && !space.test.checks.empty()) {
      warnings.emplace_back(place + ": nothing checks this output, so the results are UNVERIFIED; add " +
                            (!space.is_t1 ? "a check, or make it \"scratch\"" : "a reference"));
    }
  }
  if (!space.generator) warn_of_likely_mistakes(space, identifiers, warnings);
  return warnings;
}

}  // namespace cltune
