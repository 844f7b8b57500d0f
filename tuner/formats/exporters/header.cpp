#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <limits>
#include <set>

#include "core/values.hpp"
#include "formats/export.hpp"
#include "lookup/shipping.hpp"
#include "support/text.hpp"

namespace cltune::formats {
namespace {

// In the template, $name$ is a placeholder. Users' text goes only into string literals, never into comments.
constexpr const char* header_template =
#include "winners.h.in.inc"
    ;

enum class FieldType { integer, real, text };

struct Field {
  std::string name;
  FieldType type;
};

// Octal escapes end after three digits, so the next character cannot join them. "??" would start a trigraph.
std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '"' || c == '\\' || c == '?') literal += '\\';
    literal += byte < ' ' || byte > '~' || c == '*' ? fmt::format("\\{:03o}", byte) : std::string(1, c);
  }
  return literal + '"';
}

std::string integer_literal(std::int64_t value) {
  return value == std::numeric_limits<std::int64_t>::min() ? "(-9223372036854775807LL - 1)" : std::to_string(value);
}

// Makes a C identifier. It holds no "__", which C++ reserves, and does not end in '_', since suffixes are appended.
std::string identifier(std::string prefix, std::string_view name) {
  prefix += '_';
  for (const char c : name) {
    const bool plain = static_cast<unsigned char>(c) < 128 && std::isalnum(c) != 0;
    if (plain || prefix.back() != '_') prefix += plain ? c : '_';
  }
  if (prefix.back() == '_') prefix.pop_back();
  return prefix;
}

std::string unique_identifier(const std::string& prefix, std::string_view name, std::set<std::string>& taken) {
  const std::string base = identifier(prefix, name);
  std::string candidate = base;
  for (int k = 2; !taken.insert(candidate).second; ++k) candidate = fmt::format("{}_{}", base, k);
  return candidate;
}

std::string upper_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::toupper(c));
  return text;
}

std::string braced(const std::vector<std::string>& items, const std::string& if_empty = "0") {
  return "{" + (items.empty() ? if_empty : join(items, ", ")) + "}";
}

// The narrowest type that holds the parameter's value in every row.
FieldType type_of(const std::string& name, const std::vector<ShippedWinner>& rows) {
  FieldType type = FieldType::integer;
  for (const auto& row : rows) {
    const Value& value = row.winner.parameters.at(name);
    if (std::holds_alternative<std::string>(value)) return FieldType::text;
    if (std::holds_alternative<double>(value)) type = FieldType::real;
  }
  return type;
}

std::string value_literal(const Value& value, FieldType type) {
  if (type == FieldType::text) return string_literal(to_text(value));
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "1" : "0";
  if (const auto* number = std::get_if<double>(&value)) return format_float(*number);
  const std::int64_t integer = std::get<std::int64_t>(value);
  return type == FieldType::real ? format_float(static_cast<double>(integer)) : integer_literal(integer);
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
  std::vector<std::string> values;
  std::vector<std::string> steps;
  values.reserve(fields.size());
  for (const auto& size : row.tuning->row.problem) sizes.push_back(integer_literal(size.second));
  for (const auto& field : fields) values.push_back(value_literal(row.winner.parameters.at(field.name), field.type));
  for (const auto& step : row.plan.chunks.front().steps) steps.push_back(step_literal(step));
  return fmt::format("  {{{}, {}, {}, {}_{},\n   {}, {},\n   {}, {}, {},\n   {}, {:d}, {:d}}},",
                     string_literal(row.tuning->device.name), string_literal(row.tuning->device.driver), braced(sizes),
                     macro_prefix, upper_case(keyword(row.tuning->row.cache)), braced(values),
                     string_literal(row.plan.options), row.plan.chunks.size(), steps.size(), braced(steps),
                     format_float(row.winner.time.median), verified, row.failed_elsewhere);
}

using Placeholders = std::map<std::string, std::string>;

void fill_sizes(const Problem& problem, Placeholders& placeholders) {
  std::set<std::string> taken;
  std::vector<std::string> names;
  for (const auto& size : problem) names.push_back(unique_identifier("size", size.first, taken));
  placeholders["size_slots"] = std::to_string(std::max<std::size_t>(names.size(), 1));
  placeholders["size_names"] = names.empty() ? "0" : join(names, ", ");
  placeholders["size_arguments"] = names.empty() ? "" : ",\n    long long " + join(names, ", long long ");
}

void fill_table(const StoredSpace& stored, const std::vector<ShippedWinner>& rows, Placeholders& placeholders) {
  constexpr std::array type_names{"long long", "double", "const char*"};
  std::set<std::string> taken;
  std::vector<Field> fields;
  std::vector<std::string> declarations;
  for (const auto& parameter : stored.space.parameters) {
    fields.push_back({parameter.name, type_of(parameter.name, rows)});
    declarations.push_back(fmt::format("  {} {};", type_names.at(static_cast<std::size_t>(fields.back().type)),
                                       unique_identifier("p", parameter.name, taken)));
  }
  std::vector<std::string> literals;
  std::size_t step_slots = 1;
  std::size_t local_slots = 1;
  for (const auto& row : rows) {
    literals.push_back(row_literal(row, fields, placeholders.at("P"), stored.verified));
    const auto& steps = row.plan.chunks.front().steps;
    step_slots = std::max(step_slots, steps.size());
    for (const auto& step : steps) local_slots = std::max(local_slots, local_arguments(step).size());
  }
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
  const std::vector<ShippedWinner> rows = shipped_winners(db::Reader(request.connection), stored, request.tunings);
  const std::string prefix = identifier("cltune_tuned", stored.space.name);
  Placeholders placeholders{
      {"p", prefix},
      {"P", upper_case(prefix)},
      {"name", string_literal(stored.space.name)},
      {"verified", stored.verified ? "1" : "0"},
      {"warning", stored.verified ? "" : "\n *\n * UNVERIFIED: the space has no check, so its results may be wrong."}};
  fill_sizes(stored.space.problem, placeholders);
  fill_table(stored, rows, placeholders);
  // The include guard holds a hash, so two different headers with one prefix clash instead of hiding each other.
  placeholders["guard"] =
      fmt::format("{}_{:X}_H", placeholders.at("P"),
                  std::hash<std::string>()(placeholders.at("name") + placeholders.at("winners")) & 0xffffffff);

  Exported header{"", rows.size()};
  const auto pieces = split(header_template, '$');
  for (std::size_t k = 0; k < pieces.size(); ++k) header.bytes += k % 2 == 0 ? pieces[k] : placeholders.at(pieces[k]);
  return header;
}

}  // namespace cltune::formats
