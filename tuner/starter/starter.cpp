#include "starter/starter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include <cltune/error.hpp>

#include "expr/expression.hpp"
#include "space/source/source.hpp"
#include "starter/layout.hpp"
#include "starter/outline.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

using Kind = ArgumentOutline::Kind;

class Drafter {
 public:
  Drafter(const KernelOutline& kernel, const SourceOutline& outline, const std::string& source)
      : kernel_(kernel), identifiers_(identifiers_of(source)) {
    std::vector<std::string> macros = outline.open_macros;
    for (const auto& name : identifiers_of(join(kernel.required_local, " "))) {
      if (std::count(macros.begin(), macros.end(), name) == 0) macros.push_back(name);
    }
    for (const auto& macro : macros) {
      const bool is_type = std::any_of(kernel.arguments.begin(), kernel.arguments.end(),
                                       [&](const auto& argument) { return argument.spelling == macro; });
      const int own = outline.own_values.contains(macro) ? outline.own_values.at(macro) : 1;
      const auto values = own > 1    ? std::vector{own / 2, own, 2 * own}
                          : own == 0 ? std::vector{0, 1}
                                     : std::vector{1, 2, 4};
      parameters_.add(unique_name(macro), is_type ? Json(std::vector{"float"}) : Json(values));
      default_.add(macro, is_type ? Json("float") : Json(own));
    }
    choose_sizes();
    choose_local_size();
    for (const auto& argument : kernel.arguments) add_argument(argument);
  }

  Json draft(const std::string& source) const {
    Json space = Json::Object{{"name", kernel_.name}, {"source", source}, {"problem", problem_}};
    const auto add_unless_empty = [&](const char* key, const Json& section) {
      if (section.get_if<std::nullptr_t>() == nullptr) space.add(key, section);
    };
    add_unless_empty("variables", variables_);
    add_unless_empty("parameters", parameters_);
    add_unless_empty("default", default_);
    add_unless_empty("buffers", buffers_);
    space.add("launch",
              Json::Object{{"kernel", kernel_.name}, {"global", range_}, {"local", local_}, {"args", arguments_}});
    return space.add("check", Json::Array());
  }

  const std::vector<std::string>& outputs() const { return outputs_; }

 private:
  // Reserves a name that the space has not used yet, appending '_' as needed. With `avoid_source`, the name also
  // differs from the source's identifiers, which it would otherwise redefine as a macro.
  std::string unique_name(std::string name, bool avoid_source = false) {
    while (name == "i" || name == "device" || expr::is_keyword(name) || (avoid_source && identifiers_.contains(name)) ||
           !taken_.insert(name).second) {
      name += '_';
    }
    return name;
  }

  // The first integer arguments are assumed to be the problem's sizes, one for each dimension.
  void choose_sizes() {
    constexpr std::array extents{1 << 20, 512, 64};
    for (const auto& argument : kernel_.arguments) {
      const bool integer = argument.type && !is_floating(argument.type->scalar) && argument.type->width == 1 &&
                           size_of(argument.type->scalar) >= 4;
      if (argument.kind != Kind::value || !integer || range_.size() == kernel_.dimensions) continue;
      range_.push_back(sizes_[argument.name] = unique_name(argument.name));
      problem_.add(range_.back(), extents.at(kernel_.dimensions - 1));
    }
    if (range_.empty()) {
      range_.push_back(unique_name("n", true));
      problem_.add(range_.back(), extents.at(kernel_.dimensions - 1));
    }
    range_.resize(kernel_.dimensions, std::string(range_.back()));
  }

  void choose_local_size() {
    local_ = kernel_.required_local;
    if (!local_.empty()) return local_.resize(kernel_.dimensions, "1");
    for (std::size_t axis = 0; axis < kernel_.dimensions; ++axis) {
      const bool flat = kernel_.dimensions == 1;
      local_.push_back(unique_name(flat ? "local_size" : std::string("local_") + "xyz"[axis], true));
      const auto values = flat        ? std::vector{32, 64, 128, 256}
                          : axis == 0 ? std::vector{8, 16, 32}
                                      : std::vector{1, 2, 4};
      parameters_.add(local_.back(), values);
      default_.add(local_.back(), values[1]);
    }
  }

  void add_argument(const ArgumentOutline& argument) {
    if (!argument.type && parameters_.find(argument.spelling) == nullptr) {
      throw InputError(fmt::format(
          "the argument '{}' has the type '{}', and this command writes only scalars, vectors, and pointers to them. "
          "Write the space by hand: docs/recipes.md shows images, samplers and structs",
          argument.name, argument.spelling));
    }
    const ElementType type = argument.type.value_or(ElementType());
    const std::string type_name = argument.type ? name_of(type) : "{" + argument.spelling + "}";
    if (argument.kind == Kind::local) {
      arguments_.push_back(Json().add("local", fmt::format("{} * {}", type.bytes(), join(local_, " * "))));
    } else if (argument.kind == Kind::buffer) {
      Json buffer = Json::Object{
          {"type", type_name},
          {"size", argument.constant ? Json(256)
                                     : Json((argument.stride > 1 ? fmt::format("{} * ", argument.stride) : "") +
                                            join(range_, " * "))},
          {"access", keyword(argument.access)}};
      if (argument.access != Access::out)
        buffer.add("fill",
                   argument.atomic ? Json(0) : Json(is_floating(type.scalar) ? "uniform(0, 1)" : "randint(0, 100)"));
      const std::string name = unique_name(argument.name);
      if (argument.access != Access::in) outputs_.push_back(name);
      buffers_.add(name, buffer);
      arguments_.emplace_back(name);
    } else {
      const std::string name = sizes_.contains(argument.name) ? sizes_[argument.name] : unique_name(argument.name);
      if (!sizes_.contains(argument.name)) variables_.add(name, is_floating(type.scalar) ? Json(1.5) : Json(1));
      arguments_.push_back(Json().add(type_name, name));
    }
  }

  const KernelOutline& kernel_;
  std::set<std::string> identifiers_;
  std::set<std::string> taken_;
  std::map<std::string, std::string> sizes_;  // Maps a size argument's name in the kernel to its name in the space.
  std::vector<std::string> range_, local_, outputs_;
  Json problem_, variables_, parameters_, default_, buffers_;
  Json::Array arguments_;
};

}  // namespace

std::string check_advice(const std::string& output) {
  return fmt::format(R"(Under "check", say what {0}[i] must be: {{"buffer": "{0}", "expected": "..."}})", output);
}

Starter write_starter(const std::string& kernel_path, const std::string& source, const std::string& name) {
  const std::string text = flatten_source({{kernel_path, "init"}}, {}).text;
  const SourceOutline outline = outline_of(text);
  std::vector<std::string> names;
  for (const auto& kernel : outline.kernels) names.push_back(kernel.name);
  if (names.empty())
    throw InputError(kernel_path + ": no kernel was found; it should hold `kernel void NAME(...) {...}`");
  const auto chosen = name.empty() ? names.begin() : std::find(names.begin(), names.end(), name);
  if (chosen == names.end()) throw InputError(kernel_path + ": " + unknown_word("kernel", name, names));

  const Drafter drafter(outline.kernels[static_cast<std::size_t>(chosen - names.begin())], outline, text);
  Starter starter{lay_out(drafter.draft(source)) + "\n"};
  if (name.empty() && names.size() > 1)
    starter.advice.push_back(fmt::format("It is for '{}'; --kernel picks another of {}.", *chosen, join(names, ", ")));
  starter.advice.emplace_back(
      "The sizes, fills, accesses, launch sizes and parameter values are guesses: correct them.");
  for (const auto& argument : outline.kernels[static_cast<std::size_t>(chosen - names.begin())].arguments) {
    if (starter.text.find('"' + argument.name + "_\": {") == std::string::npos) continue;
    starter.advice.push_back(fmt::format("The name '{0}' is taken, so that buffer is called '{0}_'.", argument.name));
  }
  if (starter.text.find(R"({"local": )") != std::string::npos) {
    starter.advice.emplace_back(R"(Make sure that each {"local": bytes} is enough: no check sees an overrun there.)");
  }
  for (const auto& output : drafter.outputs()) starter.advice.push_back(check_advice(output));
  return starter;
}

}  // namespace cltune
