#include <fmt/core.h>

#include <algorithm>

#include "core/values.hpp"
#include "space/domain.hpp"
#include "space/read/formula_reader.hpp"
#include "space/scope.hpp"
#include "space/space.hpp"

namespace cltune {

// An expression stays one, since it may give other values at other sizes and on other devices.
Json widen_list(Space& space, const std::string& parameter, const Value& value, bool at_the_front) {
  const auto member = [](Json::Object& object, const std::string& key) -> Json& {
    return std::ranges::find(object, key, &Json::Object::value_type::first)->second;
  };
  Json::Object root = *Json::parse(space.definition, space.path).get_if<Json::Object>();
  Json::Object lists = *member(root, "parameters").get_if<Json::Object>();
  Json& list = member(lists, parameter);
  Definition& definition = *std::ranges::find(space.parameters, parameter, &Definition::name);
  const auto* text = list.get_if<std::string>();
  if (text != nullptr && !definition.formula.reads.empty()) {
    list = fmt::format(at_the_front ? fmt::runtime("[{1}] + [v for v in {0} if v != {1}]")
                                    : fmt::runtime("[v for v in {0} if v != {1}] + [{1}]"),
                       "(" + *text + ")", to_text(value));
  } else {
    Scope scope(space, space.problem, {});
    Json::Array values;
    for (const Value& listed : list_values(scope, definition.formula)) values.push_back(to_json(listed));
    values.insert(at_the_front ? values.begin() : values.end(), to_json(value));
    list = std::move(values);
  }
  definition.formula = read_formula(space, JsonNode(list, definition.formula.place));
  member(root, "parameters") = lists;
  space.definition = Json(root).dump(2);
  return list;
}

}  // namespace cltune
