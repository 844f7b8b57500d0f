#include "core/values.hpp"

#include <charconv>
#include <cmath>

#include "core/shape.hpp"
#include "support/json_node.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

template <class Map>
std::string map_to_text(const Map& map) {
  std::string text;
  for (const auto& [name, value] : map)
    text.append(text.empty() ? "" : " ").append(name + "=").append(to_text(Value(value)));
  return printable(text);
}

template <class Map>
Json map_to_json(const Map& map) {
  Json::Object members;
  members.reserve(map.size());
  for (const auto& [name, value] : map) members.emplace_back(name, to_json(Value(value)));
  return members;
}

// Reads what nearly every row of a database holds, many times faster than the JSON parser: identifiers in ascending
// order, with integers and no spaces. Gives nothing for any other text.
std::optional<Parameters> parse_plain_parameters(std::string_view text) {
  Parameters parameters;
  for (std::string_view opening = "{\""; text.starts_with(opening); opening = ",\"") {
    const std::size_t quote = text.find('"', opening.size());
    if (quote == std::string_view::npos || !text.substr(quote).starts_with("\":")) break;
    const std::string_view name = text.substr(opening.size(), quote - opening.size());
    text.remove_prefix(quote + 2);
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    const std::string_view digits(text.data(), end);
    const bool has_leading_zero = digits != "0" && (digits.starts_with('0') || digits.starts_with("-0"));
    if (error != std::errc() || has_leading_zero || !is_identifier(name)) break;
    if (!parameters.empty() && parameters.rbegin()->first >= name) break;
    parameters.emplace_hint(parameters.end(), name, value);
    text.remove_prefix(digits.size());
    if (text == "}") return parameters;
  }
  return std::nullopt;
}

}  // namespace

Value normal_form(const Value& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return std::int64_t{*flag};
  const auto* number = std::get_if<double>(&value);
  const bool whole = number != nullptr && std::abs(*number) < 0x1p63 && *number == std::floor(*number);
  return whole ? Value(static_cast<std::int64_t>(*number)) : value;
}

Value value_of_word(const std::string& word) {
  if (const auto integer = parse_number<std::int64_t>(word)) return *integer;
  if (const auto number = parse_number<double>(word); number && std::isfinite(*number)) return normal_form(*number);
  const std::string lower = lower_case(word);
  return lower == "true" || lower == "false" ? Value(lower == "true") : Value(word);
}

std::string to_text(const Value& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return std::to_string(*integer);
  if (const auto* number = std::get_if<double>(&value)) return format_float(*number);
  return std::get<std::string>(value);
}

std::string to_text(const Parameters& parameters) { return map_to_text(parameters); }
std::string to_text(const Problem& problem) { return map_to_text(problem); }

std::string in_words(const Parameters& parameters) {
  return parameters.empty() ? "the only configuration" : to_text(parameters);
}

Json to_json(const Value& value) {
  return std::visit([](const auto& held) { return Json(held); }, value);
}

Json to_json(const Parameters& parameters) { return map_to_json(parameters); }
Json to_json(const Problem& problem) { return map_to_json(problem); }

Json to_json(const DeviceLimits& limits) {
  Json json;
  for (const auto& field : limit_fields()) json.add(field.name, limits.*field.member);
  return json;
}

Json to_json(const std::vector<TimelineEvent>& timeline) {
  Json::Array events;
  for (const auto& event : timeline) {
    events.emplace_back(Json::Object{{"name", event.name},
                                     {"queue", event.queue},
                                     {"chunk", event.chunk},
                                     {"start_ms", event.start_ms},
                                     {"end_ms", event.end_ms}});
  }
  return events;
}

std::optional<Value> value_from_json(const Json& json) {
  if (const auto* flag = json.get_if<bool>()) return *flag;
  if (const auto* integer = json.get_if<std::int64_t>()) return *integer;
  if (const auto* number = json.get_if<double>()) return *number;
  if (const auto* text = json.get_if<std::string>()) return *text;
  return std::nullopt;
}

Parameters parse_parameters(const std::string& text) {
  if (auto plain = parse_plain_parameters(text)) return std::move(*plain);
  const Json json = Json::parse(text, text);
  Parameters parameters;
  for (const auto& member : JsonNode(json, text).members()) {
    const auto value = value_from_json(member.json());
    if (!value) member.fail_type("a number, a boolean or a string");
    parameters[member.key()] = *value;
  }
  return parameters;
}

Problem parse_problem(const std::string& text) {
  const Json json = Json::parse(text, text);
  Problem problem;
  for (const auto& member : JsonNode(json, text).members()) {
    const auto* size = member.json().get_if<std::int64_t>();
    if (size == nullptr) member.fail_type("an integer");
    problem[member.key()] = *size;
  }
  return problem;
}

double shape_distance(const Problem& a, const Problem& b) { return Shape(a).distance(Shape(b)); }

std::optional<double> number_of(const Value& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? 1 : 0;
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return static_cast<double>(*integer);
  if (const auto* number = std::get_if<double>(&value)) return *number;
  return std::nullopt;
}

}  // namespace cltune
