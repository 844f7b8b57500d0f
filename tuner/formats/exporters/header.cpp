#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/values.hpp"
#include "formats/export.hpp"
#include "formats/exporters/header_launches.hpp"
#include "lookup/shipping.hpp"
#include "support/text.hpp"

namespace cltune::formats {
namespace {

// In the template, $name$ is a placeholder. Users' text goes only into string literals, never into comments.
constexpr const char* header_template =
#include "winners.h.in.inc"
// The template's second part.
#include "launches.h.in.inc"
    ;

struct ShippedWinner {
  const StoredTuning* tuning;
  db::RankedRow winner;
  LaunchPlan plan;
  bool failed_elsewhere;  // If true, the winner is offered only for exactly its own device, driver and problem.
};

std::vector<ShippedWinner> winners_among(const Space& space, const std::vector<ShippedCandidates>& shipped) {
  std::vector<ShippedWinner> winners;
  for (const auto& [tuning, candidates] : shipped) {
    const auto& [row, failed_elsewhere] = candidates.front();
    auto plan = valid_plan(space, tuning->row.problem, tuning->device, row.parameters);
    if (!plan) continue;
    std::erase_if(plan->chunks.front().steps, [](const StepPlan& step) { return step.kind != StepKind::kernel; });
    winners.push_back({tuning, row, std::move(*plan), failed_elsewhere});
  }
  return winners;
}

// The narrowest type that holds the parameter's value in every configuration.
FieldType type_of(const std::string& name, const std::vector<Parameters>& configurations) {
  FieldType type = FieldType::integer;
  for (const auto& parameters : configurations) {
    const Value& value = parameters.at(name);
    if (std::holds_alternative<std::string>(value)) return FieldType::text;
    if (std::holds_alternative<double>(value)) type = FieldType::real;
  }
  return type;
}

std::vector<std::string> local_arguments(const StepPlan& step) {
  std::vector<std::string> items;
  for (std::size_t k = 0; k < step.arguments.size(); ++k) {
    const auto* local = std::get_if<LocalArgument>(&step.arguments[k]);
    if (local != nullptr) items.push_back(fmt::format("{{{}, {}}}", k, local->bytes));
  }
  return items;
}

std::string step_literal(const StepPlan& step) {
  const auto sizes = [](std::vector<std::uint64_t> given) {
    given.resize(3, given.empty() ? 0 : 1);
    return fmt::format("{{{}, {}, {}}}", given[0], given[1], given[2]);
  };
  const auto locals = local_arguments(step);
  return braced({string_literal(step.kernel), std::to_string(step.global.size()), sizes(step.global), sizes(step.local),
                 std::to_string(locals.size()), braced(locals, "{0, 0}")});
}

std::string row_literal(const ShippedWinner& row, const std::vector<Field>& fields, const std::string& macro_prefix,
                        bool verified) {
  std::vector<std::string> sizes;
  std::vector<std::string> steps;
  for (const auto& size : row.tuning->row.problem) sizes.push_back(integer_literal(size.second));
  for (const auto& step : row.plan.chunks.front().steps) steps.push_back(step_literal(step));
  return fmt::format("  {{{}, {}, {}, {}_{},\n   {}, {},\n   {}, {}, {},\n   {}, {:d}, {:d}}},",
                     string_literal(row.tuning->device.name), string_literal(row.tuning->device.driver), braced(sizes),
                     macro_prefix, upper_case(keyword(row.tuning->row.cache)),
                     parameters_literal(row.winner.parameters, fields), string_literal(row.plan.options),
                     row.plan.chunks.size(), steps.size(), braced(steps), format_float(row.winner.time.median),
                     verified, row.failed_elsewhere);
}

void fill_sizes(const Problem& problem, Placeholders& placeholders) {
  std::set<std::string> taken;
  std::vector<std::string> names;
  for (const auto& size : problem) names.push_back(unique_identifier("size", size.first, taken));
  placeholders["size_slots"] = std::to_string(std::max<std::size_t>(names.size(), 1));
  placeholders["size_names"] = names.empty() ? "0" : join(names, ", ");
  placeholders["size_arguments"] = names.empty() ? "" : ",\n    long long " + join(names, ", long long ");
}

void fill_tables(const StoredSpace& stored, const std::vector<ShippedWinner>& rows, const HeaderLaunches& launches,
                 Placeholders& placeholders) {
  std::vector<Parameters> configurations = launches.configurations();
  for (const auto& row : rows) configurations.push_back(row.winner.parameters);
  constexpr std::array type_names{"long long", "double", "const char*"};
  std::set<std::string> taken;
  std::vector<Field> fields;
  std::vector<std::string> declarations;
  for (const auto& parameter : stored.space.parameters) {
    fields.push_back({parameter.name, type_of(parameter.name, configurations)});
    declarations.push_back(fmt::format("  {} {};", type_names.at(static_cast<std::size_t>(fields.back().type)),
                                       unique_identifier("p", parameter.name, taken)));
  }
  std::vector<std::string> literals;
  literals.reserve(rows.size());
  for (const auto& row : rows) literals.push_back(row_literal(row, fields, placeholders.at("P"), stored.verified));
  std::size_t step_slots = 0;
  std::size_t local_slots = 1;
  for_each_step(stored.space.steps, [&](const StepSpec& step) {
    const auto is_local = [](const ArgumentSpec& argument) { return std::holds_alternative<LocalSpec>(argument); };
    ++step_slots;
    local_slots =
        std::max<std::size_t>(local_slots, std::count_if(step.arguments.begin(), step.arguments.end(), is_local));
  });
  launches.fill(fields, placeholders);
  placeholders["parameter_fields"] = fields.empty() ? "  int none;" : join(declarations, "\n");
  placeholders["winners"] = join(literals, "\n");
  placeholders["count"] = std::to_string(rows.size());
  placeholders["step_slots"] = std::to_string(step_slots);
  placeholders["local_slots"] = std::to_string(local_slots);
}

}  // namespace

Exported export_header(const ExportRequest& request) {
  const StoredSpace& stored = request.stored;
  if (stored.space.generator)
    throw InputError("a header cannot hold a space whose source is generated; export a database");
  const db::Reader reader(request.connection);
  const std::vector<ShippedCandidates> shipped = shipped_candidates(reader, stored, request.tunings);
  const std::vector<ShippedWinner> rows = winners_among(stored.space, shipped);
  if (rows.empty()) return {};
  const std::string prefix = identifier("cltune_tuned", stored.space.name);
  Placeholders placeholders{
      {"p", prefix},
      {"P", upper_case(prefix)},
      {"name", string_literal(stored.space.name)},
      {"verified", stored.verified ? "1" : "0"},
      {"warning", stored.verified ? "" : "\n *\n * UNVERIFIED: the space has no check, so its results may be wrong."}};
  fill_sizes(stored.space.problem, placeholders);
  const HeaderLaunches launches(reader, stored, shipped, prefix);
  fill_tables(stored, rows, launches, placeholders);
  // The include guard holds a hash, so two different headers with one prefix clash instead of hiding each other.
  placeholders["guard"] =
      fmt::format("{}_{:X}_H", placeholders.at("P"),
                  std::hash<std::string>()(placeholders.at("name") + placeholders.at("winners")) & 0xffffffff);

  Exported header{"", rows.size(), launches.warnings()};
  const auto pieces = split(header_template, '$');
  for (std::size_t k = 0; k < pieces.size(); ++k) header.bytes += k % 2 == 0 ? pieces[k] : placeholders.at(pieces[k]);
  return header;
}

}  // namespace cltune::formats
