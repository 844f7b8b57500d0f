#pragma once

#include <cstdint>

#include "space/space.hpp"
#include "support/json_node.hpp"
#include "support/text.hpp"

namespace cltune {

/// The names that a part of a space may use beyond the device, the problem, the parameters and the variables.
enum class Sees : std::uint8_t {
  common,
  stream,            ///< stream.first and stream.count, if the space is streamed.
  index,             ///< i.
  buffers,           ///< The buffers.
  buffers_and_index  ///< Both.
};

/// Parses a JSON string as an expression. A number, a boolean or a list is a constant. The expression may use the
/// variables that `space` holds so far.
Formula read_formula(const Space& space, const JsonNode& node, Sees sees = Sees::common);

/// Parses `text`, which stands at `node`, as a template.
Template read_template(const Space& space, const JsonNode& node, const std::string& text, Sees sees = Sees::common);

/// The formula that gives one slot's value.
Formula slot_formula(const Space& space, std::size_t slot, const std::string& place);

/// A template's text, if it holds no expression.
std::optional<std::string> fixed_text(const Template& text);

/// The enumerator that a JSON string names.
template <class Enum>
Enum read_keyword(const JsonNode& node, std::string_view what) {
  const auto value = parse_keyword<Enum>(node.string());
  if (!value) node.fail(unknown_word(what, node.string(), all_keywords<Enum>()));
  return *value;
}

}  // namespace cltune
