#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "expr/expression.hpp"
#include "space/t1/translation.hpp"
#include "support/json_node.hpp"

namespace cltune::t1 {

/// The spellings of one key, the schema's first.
using Keys = std::initializer_list<std::string_view>;

/// Where an expression stands, which decides what it may use.
enum class Use : std::uint8_t {
  plain,
  size,      ///< max(NAME), min(NAME), len(NAME), sum(NAME) and NAME[0] are over a parameter's values.
  generator  ///< The index i.
};

/// Reads a T1 file leniently, keeps track of what was read, and gathers the translation.
class Reader {
 public:
  Reader(std::string path, std::string folder) : path_(std::move(path)), folder_(std::move(folder)) {}

  Translation result;
  expr::Names parameters;
  std::vector<expr::Value> values;   ///< Each parameter's list.
  std::vector<std::string> extents;  ///< ProblemSize's items, as expressions.
  bool extents_listed = false;       ///< ProblemSize is a list, not one number.
  expr::Names sizes;                 ///< The names of the problem's sizes.
  std::vector<expr::Value> size_values;

  bool is_parameter(std::string_view name) const { return std::ranges::count(parameters, name) > 0; }

  bool is_cuda() const { return result.language == Language::cuda; }

  /// Finds a member, whatever the case of its key, and marks it as read. A null member counts as absent.
  std::optional<JsonNode> find(const JsonNode& object, Keys keys);

  /// A member that must be there; `hint` tells what it is for.
  JsonNode at(const JsonNode& object, Keys keys, std::string_view hint);

  /// A member's items. An absent member has none, and a single value counts as a list of one.
  std::vector<JsonNode> items(const JsonNode& object, Keys keys);

  /// A string member in lower case, or `absent`.
  std::string word(const JsonNode& object, Keys keys, std::string_view absent = "");

  /// A number, or an expression checked and rewritten in the space's names.
  std::string expression(const JsonNode& node, Use use = Use::plain) const;

  /// Turns `wanted` into a valid name that is not in use, and reserves that name.
  std::string fresh_name(const std::string& wanted);

  /// Converts a path from the T1 file: to one that this process can open, or to one relative to the definition's
  /// folder.
  std::string local_path(const std::string& path) const;
  std::string definition_path(const std::string& path) const;

  void trace(const std::string& path, const JsonNode& origin) { result.t1_places.emplace_back(path, origin.place()); }
  void warn(const JsonNode& node, std::string_view text);

  /// Runs `step`. If that throws InputError, records the error as a refusal and returns false.
  bool attempt(const std::function<void()>& step);

  /// Like attempt(step). After an error, `subject`'s unread keys cause no warning, since `step` may not have reached
  /// them.
  void attempt(const JsonNode& subject, const std::function<void()>& step);

  /// Warns of the members that hold something and were not read.
  void warn_of_unread(const JsonNode& root);

 private:
  void list_unread(const JsonNode& node, const std::string& path, std::vector<std::string>& paths) const;

  std::string path_;
  std::string folder_;
  std::set<const Json*> searched_;
  std::set<const Json*> abandoned_;
  std::set<const Json*> read_;
  std::set<std::string> taken_{"i", "device", "e", "pi", "inf", "nan"};
};

/// A JSON number, or a string that holds a constant expression.
double read_number(const JsonNode& node);

/// An expression in brackets, unless it is one name or number.
std::string bracketed(const std::string& expression);

/// An expression as a space holds it: as a JSON number if it is one.
Json to_json(const std::string& expression);

/// Whether a value is null, false, zero, or empty.
bool is_blank(const Json& json);

}  // namespace cltune::t1
