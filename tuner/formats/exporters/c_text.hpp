#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <cltune/types.hpp>

/// Spells names and values as C, for the exported header.
namespace cltune::formats {

/// What stands for each $name$ in the header's template.
using Placeholders = std::map<std::string, std::string>;

enum class FieldType { integer, real, text };

/// A member of the header's struct of parameters.
struct Field {
  std::string name;
  FieldType type;
};

std::string string_literal(std::string_view text);
std::string integer_literal(std::int64_t value);

/// The initializer of a struct that has these fields.
std::string parameters_literal(const Parameters& parameters, const std::vector<Field>& fields);

std::string identifier(std::string prefix, std::string_view name);
std::string unique_identifier(const std::string& prefix, std::string_view name, std::set<std::string>& taken);
std::string upper_case(std::string text);

/// "{1, 2}".
std::string braced(const std::vector<std::string>& items, const std::string& if_empty = "0");

}  // namespace cltune::formats
