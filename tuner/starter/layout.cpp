#include "starter/layout.hpp"

#include <fmt/core.h>

#include "support/text.hpp"

namespace cltune {

std::string lay_out(const Json& json, int depth) {
  const auto* members = json.get_if<Json::Object>();
  const auto* items = json.get_if<Json::Array>();
  if (members == nullptr && items == nullptr) return json.dump();
  std::vector<std::string> parts;
  for (const auto& [key, value] : members != nullptr ? *members : Json::Object()) {
    parts.push_back(Json(key).dump() + ": " + lay_out(value, depth + 1));
  }
  for (const auto& item : items != nullptr ? *items : Json::Array()) parts.push_back(lay_out(item, depth + 1));
  const auto [open, close] = items != nullptr ? std::pair('[', ']') : std::pair('{', '}');
  const std::string line = join(parts, ", ");
  if (depth > 1 || (depth == 1 && line.size() < 70)) return open + line + close;
  const std::string margin(2 * static_cast<std::size_t>(depth), ' ');
  return fmt::format("{0}\n{1}  {2}\n{1}{3}", open, margin, join(parts, ",\n  " + margin), close);
}

}  // namespace cltune
