#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

namespace cltune {

/// A JSON value whose objects keep their key order. nlohmann/json does the parsing and printing; this light type
/// confines that library's header, which takes seconds to compile, to one source file.
class Json {
 public:
  using Array = std::vector<Json>;
  using Object = std::vector<std::pair<std::string, Json>>;
  using Data = std::variant<std::nullptr_t, bool, std::int64_t, std::uint64_t, double, std::string, Array, Object>;

  Json();
  Json(bool value);
  Json(double value);
  Json(std::string value);
  Json(const char* value);
  Json(Array value);
  Json(Object value);

  /// An integer is held as std::int64_t whenever it fits.
  template <std::integral T>
  Json(T value) : Json() {
    if (std::in_range<std::int64_t>(value)) {
      data_ = static_cast<std::int64_t>(value);
    } else {
      data_ = static_cast<std::uint64_t>(value);
    }
  }

  template <class T>
  Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}

  template <class T>
  requires(!std::is_same_v<T, Json> && !std::is_same_v<T, Object::value_type>) Json(const std::vector<T>& items)
      : Json(Array(items.begin(), items.end())) {}

  // Out of line, since the recursive variant is slow to compile.
  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(const Json& other);
  Json& operator=(Json&& other) noexcept;
  ~Json();

  const Data& data() const { return data_; }

  /// The value, if it has this type.
  template <class T>
  const T* get_if() const {
    return std::get_if<T>(&data_);
  }

  /// An object's member, or null if there is none.
  const Json* find(std::string_view key) const;

  /// Appends a member to an object.
  Json& add(std::string key, Json value);

  /// The JSON text: on one line, or indented by `indent` spaces per level.
  std::string dump(std::optional<int> indent = std::nullopt) const;

  /// Reads JSON as people write it: with comments and trailing commas, and with 1e7 for an integer.
  /// Throws InputError, starting with `origin`, for bad syntax, a duplicate key, or nesting beyond 64 levels.
  static Json parse(std::string_view text, const std::string& origin);

  /// Reads JSON as Python programs write it: NaN and Infinity become null, and an object may hold a key twice.
  static Json parse_data(std::string_view text, const std::string& origin);

 private:
  Data data_;
};

}  // namespace cltune
