// The exported header is four templates in a row, in which $name$ is a placeholder. $p$ and $P$ start the names that
// an application uses, and $i$ those that it does not. Users' text goes only into string literals, never into comments.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/values.hpp"
#include "formats/exporters/c_text.hpp"
#include "formats/exporters/header_tables.hpp"
#include "lookup/prediction.hpp"
#include "support/text.hpp"

namespace cltune::formats {
namespace {

constexpr const char* header_template =
// The application's types, and the table of tunings.
#include "header_types.h.in.inc"
// Python's arithmetic.
#include "header_numbers.h.in.inc"
// For each configuration, a function from the sizes to the launch.
#include "header_plans.h.in.inc"
// The choice of a configuration.
#include "header_look_up.h.in.inc"
    ;

using Placeholders = std::map<std::string, std::string>;

std::string short_hash(const std::string& text) {
  return fmt::format("{:08X}", static_cast<std::uint32_t>(std::hash<std::string>()(text)));
}

std::string problem_literal(const Problem& problem) {
  std::vector<std::string> sizes;
  for (const auto& size : problem) sizes.push_back(integer_literal(size.second));
  return braced(sizes);
}

// The narrowest type that holds the parameter's value in every variant.
FieldType type_of(const std::string& name, const HeaderTables& tables) {
  FieldType type = FieldType::integer;
  for (const auto& variant : tables.variants) {
    const Value& value = variant.parameters.at(name);
    if (std::holds_alternative<std::string>(value)) return FieldType::text;
    if (std::holds_alternative<double>(value)) type = FieldType::real;
  }
  return type;
}

// Declares the struct of parameters, and returns its initializer for each variant.
std::vector<std::string> fill_parameters(const StoredSpace& stored, const HeaderTables& tables, Placeholders& text) {
  constexpr std::array type_names{"long long", "double", "const char*"};
  std::set<std::string> taken;
  std::vector<std::string> declarations;
  std::vector<std::vector<std::string>> values(tables.variants.size());
  for (const auto& parameter : stored.program.parameters) {
    const FieldType type = type_of(parameter.name, tables);
    declarations.push_back(fmt::format("  {} {};", type_names.at(static_cast<std::size_t>(type)),
                                       unique_identifier("p", parameter.name, taken)));
    for (std::size_t k = 0; k < values.size(); ++k)
      values[k].push_back(value_literal(tables.variants[k].parameters.at(parameter.name), type));
  }
  text["parameter_fields"] = declarations.empty() ? "  int none;" : join(declarations, "\n");
  std::vector<std::string> initializers;
  initializers.reserve(values.size());
  for (const auto& one : values) initializers.push_back(braced(one));
  return initializers;
}

void fill_variants(const HeaderTables& tables, const std::vector<std::string>& parameters, Placeholders& text) {
  std::size_t option_bytes = 1;
  std::size_t rules = 0;
  for (std::size_t k = 0; k < tables.variants.size(); ++k) {
    const CPlan& plan = tables.variants[k].plan;
    text["plans"] +=
        fmt::format("static inline void {0}_plan_{1}({0}_work* w) {{\n{2}}}\n\n", text.at("i"), k, plan.body);
    text["variants"] += fmt::format("  {{{}_plan_{}, {}, {}}},\n", text.at("i"), k, parameters[k], rules);
    for (const auto& [device, driver, least, most, granule, trust] : tables.variants[k].rules) {
      text["rules"] += fmt::format("  {{{}, {}, {}, {}, {}, {}, {}}},\n", string_literal(device),
                                   string_literal(driver_name(device)), string_literal(driver), problem_literal(least),
                                   problem_literal(most), problem_literal(granule), static_cast<int>(trust));
      ++rules;
    }
    option_bytes = std::max(option_bytes, plan.option_bytes);
  }
  text["option_bytes"] = std::to_string(option_bytes);
  text["most_integer_bytes"] = std::to_string(most_integer_bytes);
  text["default_variant"] = tables.default_variant ? std::to_string(*tables.default_variant) : "-1";
}

void fill_tunings(const HeaderTables& tables, const std::vector<std::string>& parameters, Placeholders& text) {
  std::size_t first = 0;
  for (const auto& [tuning, results] : tables.tunings) {
    for (const auto& [variant, loss, is_candidate] : results) {
      text["results"] +=
          fmt::format("  {{{}, {}, {}}},\n", variant, format_float(std::log(loss)), static_cast<int>(is_candidate));
    }
    text["winners"] +=
        fmt::format("  {{{}, {}, {}, {}_{}, {}, {}, {}, {}, {:d}}},\n", string_literal(tuning->device.name),
                    string_literal(driver_name(tuning->device.name)), string_literal(tuning->device.driver),
                    text.at("P"), upper_case(keyword(tuning->row.cache)), problem_literal(tuning->row.problem),
                    parameters[results.front().variant], first, first + results.size(), tuning->verified());
    first += results.size();
  }
  text["count"] = std::to_string(tables.tunings.size());
}

// Sets the lengths of the arrays, which C does not allow to be 0, and the problem's names and defaults.
void fill_shapes(const StoredSpace& stored, Placeholders& text) {
  std::size_t step_slots = 0;
  std::size_t local_slots = 1;
  for_each_step(stored.program.steps, [&](const StepSpec& step) {
    const auto is_local = [](const ArgumentSpec& argument) { return std::holds_alternative<LocalSpec>(argument); };
    ++step_slots;
    local_slots = std::max<std::size_t>(local_slots, std::ranges::count_if(step.arguments, is_local));
  });
  std::vector<std::string> names;
  for (const auto& size : stored.program.problem) names.push_back(string_literal(size.first));
  text["step_slots"] = std::to_string(step_slots);
  text["local_slots"] = std::to_string(local_slots);
  text["size_slots"] = std::to_string(std::max<std::size_t>(names.size(), 1));
  text["size_names"] = braced(names, "NULL");
  text["size_defaults"] = problem_literal(stored.program.problem);
}

void fill_prediction(const StoredSpace& stored, Placeholders& text) {
  text["portfolio_size"] = std::to_string(portfolio_size);
  text["least_neighbours"] = std::to_string(neighbours_for(0));
  text["neighbours_per_size"] = std::to_string(neighbours_for(1) - neighbours_for(0));
  text["most_neighbours"] = std::to_string(neighbours_for(stored.program.problem.size()));
  text["alignment_distance"] = format_float(alignment_distance);
  text["least_squared_distance"] = format_float(least_squared_distance);
  text["unmeasured_penalty"] = format_float(unmeasured_penalty);
  text["least_known_share"] = format_float(least_known_share);
  text["weight_corrections"] = std::to_string(weight_corrections);
  text["largest_weight_sum"] = format_float(largest_weight_sum);
}

}  // namespace

Exported export_header(const ExportRequest& request) {
  const StoredSpace& stored = request.stored;
  if (stored.program.generator)
    throw InputError("a header cannot hold a space whose source is generated; export a database");
  // The inner prefix is a hash, or else the spaces "vec" and "vec_add" would both have a name that ends in
  // vec_add_step.
  CPlanSettings settings{.prefix = "cltune_" + short_hash(stored.program.name)};
  std::set<std::string> taken;
  for (const auto& buffer : stored.program.buffers)
    settings.buffer_fields.push_back(unique_identifier("b", buffer.name, taken));
  const HeaderTables tables = header_tables(request, settings);
  if (tables.tunings.empty()) return {};

  const bool is_verified = std::ranges::all_of(request.tunings, std::mem_fn(&StoredTuning::verified));
  const std::string prefix = identifier("cltune_tuned", stored.program.name);
  Placeholders text{
      {"p", prefix},
      {"P", upper_case(prefix)},
      {"i", settings.prefix},
      {"name", string_literal(stored.program.name)},
      {"verified", is_verified ? "1" : "0"},
      {"warning",
       is_verified ? "" : "\n *\n * UNVERIFIED: an output has no check that can fail, so the results may be wrong."},
      {"buffer_fields", settings.buffer_fields.empty() ? "none" : join(settings.buffer_fields, ", ")}};
  const std::vector<std::string> parameters = fill_parameters(stored, tables, text);
  fill_variants(tables, parameters, text);
  fill_tunings(tables, parameters, text);
  fill_shapes(stored, text);
  fill_prediction(stored, text);
  // The include guard holds a hash, so two different headers with one prefix clash instead of hiding each other.
  const std::string contents = text.at("name") + text.at("winners") + text.at("results") + text.at("plans");
  text["guard"] = fmt::format("{}_{}_H", text.at("P"), short_hash(contents));

  Exported header{"", tables.tunings.size(), tables.warnings};
  const auto pieces = split(header_template, '$');
  for (std::size_t k = 0; k < pieces.size(); ++k) header.bytes += k % 2 == 0 ? pieces[k] : text.at(pieces[k]);
  return header;
}

}  // namespace cltune::formats
