#include "support/json_node.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <cltune/error.hpp>

#include "support/diagnostic.hpp"
#include "support/text.hpp"

namespace cltune {

std::string place_in(const std::string& file, const std::string& path, const PlaceOfPath* translated) {
  if (path.empty()) return file;
  const auto place = translated != nullptr && *translated ? (*translated)(path) : std::nullopt;
  return place.value_or(file + ": " + path);
}

void JsonNode::fail(std::string_view cause) const { throw Diagnosed<InputError>({std::string(cause)}, place()); }

void JsonNode::fail_type(std::string_view wanted) const {
  const std::string found = is_object() ? "an object" : is_array() ? "a list" : json_->dump().substr(0, 60);
  fail(fmt::format("expected {}, found {}", wanted, found));
}

const std::string& JsonNode::string() const {
  if (!is_string()) fail_type("a string");
  const std::string& text = *json_->get_if<std::string>();
  if (text.find('\0') != std::string::npos) fail("the string holds a NUL character");
  return text;
}

JsonNode JsonNode::child(const Json& json, const std::string& path, const std::string& key) const {
  JsonNode node(json, file_, translated_);
  node.path_ = path;
  node.key_ = key;
  return node;
}

std::vector<JsonNode> JsonNode::items() const {
  if (!is_array()) return {*this};
  std::vector<JsonNode> nodes;
  for (const auto& item : *json_->get_if<Json::Array>()) {
    nodes.push_back(child(item, fmt::format("{}[{}]", path_, nodes.size()), ""));
  }
  return nodes;
}

std::vector<JsonNode> JsonNode::members() const {
  if (!is_object()) fail_type("an object");
  std::vector<JsonNode> nodes;
  nodes.reserve(json_->get_if<Json::Object>()->size());
  for (const auto& [key, value] : *json_->get_if<Json::Object>()) {
    nodes.push_back(child(value, path_.empty() ? key : path_ + "." + key, key));
  }
  return nodes;
}

std::optional<JsonNode> JsonNode::find(std::string_view key) const {
  if (!is_object()) fail_type("an object");
  const Json* member = json_->find(key);
  if (member == nullptr) return std::nullopt;
  const std::string name(key);
  return child(*member, path_.empty() ? name : path_ + "." + name, name);
}

JsonNode JsonNode::at(std::string_view key, std::string_view hint) const {
  auto member = find(key);
  if (!member) fail(fmt::format("the key '{}' is missing: {}", key, hint));
  return *member;
}

void JsonNode::allow_only(const std::vector<std::string>& keys) const {
  for (const auto& member : members()) {
    if (member.key() != "description" && std::ranges::find(keys, member.key()) == keys.end()) {
      member.fail(unknown_word("key", member.key(), keys));
    }
  }
}

}  // namespace cltune
