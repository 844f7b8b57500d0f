#include "starter/cuda_drafts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <regex>

#include "starter/workgroups.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

bool is_block_size(const std::string& name) { return std::regex_search(lower_case(name), std::regex("block|thread")); }

// The parameters before the first that has a default, each with its guessed value.
std::vector<std::pair<std::string, std::string>> template_guesses(const FunctionText& kernel) {
  std::vector<std::pair<std::string, std::string>> guesses;
  for (const Tokens& parameter : kernel.template_parameters) {
    if (has_word(parameter, "=")) break;
    const std::string name = declared_name(parameter);
    guesses.emplace_back(name, has_word(parameter, "typename") || has_word(parameter, "class") ? "float"
                               : is_block_size(name)                                           ? "32"
                                                                                               : "1");
  }
  return guesses;
}

std::string instance_of(const FunctionText& kernel, const std::vector<std::string>& arguments) {
  return kernel.template_parameters.empty() ? kernel.name : fmt::format("{}<{}>", kernel.name, join(arguments, ", "));
}

}  // namespace

std::string in_opencl_words(std::string source) {
  for (const auto& [variable, function] :
       {std::pair("threadIdx", "get_local_id"), std::pair("blockIdx", "get_group_id"),
        std::pair("blockDim", "get_local_size")}) {
    for (int axis = 0; axis < 3; ++axis)
      source = std::regex_replace(source, std::regex(fmt::format("{}[.]{}", variable, "xyz"[axis])),
                                  fmt::format("{}({})", function, axis));
  }
  return std::regex_replace(source, std::regex("__shared__"), "__local");
}

std::string guessed_instance(const FunctionText& kernel) {
  std::vector<std::string> arguments;
  for (const auto& guess : template_guesses(kernel)) arguments.push_back(guess.second);
  return instance_of(kernel, arguments);
}

std::string add_template_parameters(const FunctionText& kernel, Draft& draft, std::vector<std::string>& advice) {
  std::vector<std::string> arguments;
  for (const auto& [name, value] : template_guesses(kernel)) {
    if (value != "float" && is_block_size(name)) {
      arguments.push_back("{" + draft.local_size().front() + "}");
    } else {
      arguments.push_back(value != "float" && draft.add_macro(name, {value}, value) ? "{" + name + "}" : value);
    }
  }
  if (!arguments.empty())
    advice.push_back(fmt::format("The template's arguments are guesses: {}.", instance_of(kernel, arguments)));
  return instance_of(kernel, arguments);
}

void describe_from_the_text(KnownKernel& kernel) {
  const FunctionText* text = kernel.outline.function(kernel.signature.kernel);
  std::vector<Declaration>& declared = kernel.signature.arguments;
  const Tokens code = reachable_from(kernel.outline, kernel.signature.kernel);
  const auto reads = [&](int dimensions) {
    const std::string axes = fmt::format("{}D", dimensions);
    return std::ranges::any_of(
        code, [&](const auto& word) { return word.starts_with("tex" + axes) || word.starts_with("surf" + axes); });
  };
  for (std::size_t k = 0; k < declared.size(); ++k) {
    const Tokens parameter =
        text != nullptr && text->parameters.size() == declared.size() ? text->parameters[k] : Tokens();
    declared[k].name = declared_name(parameter);
    const bool is_texture = has_word(parameter, "cudaTextureObject_t");
    if (is_texture || has_word(parameter, "cudaSurfaceObject_t"))
      declared[k] = {declared[k].name,
                     fmt::format("image{}d_t", reads(3)   ? 3
                                               : reads(2) ? 2
                                                          : 1),
                     AddressSpace::global, is_texture};
  }
}

void add_shared_and_constant_memory(const KnownKernel& kernel, const MacroValues& macros, Draft& draft,
                                    std::vector<std::string>& advice) {
  const Tokens& code = kernel.outline.code;
  const Tokens reached = reachable_from(kernel.outline, kernel.signature.kernel);
  bool has_dynamic_memory = false;
  for (std::size_t at = 0; at + 4 < code.size(); ++at) {
    if (code[at] != "extern" && code[at] != "__constant__") continue;
    const Tokens statement(code.begin() + at, std::find(code.begin() + at, code.end(), ";"));
    const std::string name = declared_name(statement);
    const auto uses_it = [&](const FunctionText& function) { return has_word(function.body, name); };
    // What no function uses may be in a struct's, as in the usual helper for templates.
    const bool is_elsewhere = code[at] != "extern" || std::ranges::any_of(kernel.outline.functions, uses_it);
    if (name.empty() || (!has_word(reached, name) && is_elsewhere)) continue;
    if (code[at] == "extern" && code[at + 1] == "__local" && !std::exchange(has_dynamic_memory, true)) {
      draft.arguments.push_back(Json().add("local", fmt::format("8 * ({})", join(draft.local_size(), ") * ("))));
      advice.push_back(fmt::format("Make sure that '{}' gets enough dynamic shared memory.", name));
    }
    if (code[at] != "__constant__" || has_word(statement, "=")) continue;
    std::vector<std::string> extents{"1"};
    for (std::size_t k = 0; k < statement.size(); ++k) {
      if (statement[k] == "[") extents.push_back(as_expression(kernel.outline, inside(statement, k), macros));
    }
    const auto size = evaluate_sizes({"(" + join(extents, ") * (") + ")"}, macros);
    const auto type = parse_element_type(code[at + 1]);
    if (size.empty() || !type || draft.unique_name(name) != name) {
      advice.push_back(fmt::format(R"('{}' is not filled: add a buffer of that name with "symbol": true.)", name));
      continue;
    }
    draft.buffers.add(name, Json::Object{{"type", name_of(*type)},
                                         {"size", size.front()},
                                         {"access", "in"},
                                         {"fill", is_floating(type->scalar) ? "uniform(0, 1)" : "randint(0, 4)"},
                                         {"symbol", true}});
  }
}

}  // namespace cltune
