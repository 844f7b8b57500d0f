#pragma once

#include <cereal/archives/binary.hpp>
#include <cereal/types/chrono.hpp>
#include <cereal/types/common.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>

#include <optional>
#include <sstream>
#include <string>

/// Turns values into bytes and back, for passing them between processes of one build.
namespace cltune::wire {

template <class T>
std::string encode(const T& value) {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive{bytes}(value);
  return std::move(bytes).str();
}

/// Returns nullopt if the bytes do not hold a T, as when a kernel has overwritten the sender's memory.
template <class T>
std::optional<T> decode(const std::string& bytes) {
  std::istringstream stream(bytes);
  try {
    T value{};
    cereal::BinaryInputArchive{stream}(value);
    return value;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace cltune::wire

/// Makes an aggregate serialisable. Use the macro in the struct's namespace and list every member: leaving a member out
/// is a compile error.
#define CLTUNE_WIRE_FIELDS(Struct, ...)                                                      \
  template <class Archive>                                                                   \
  void serialize(Archive& archive, Struct& whole) { /* NOLINT(bugprone-macro-parentheses) */ \
    auto& [__VA_ARGS__] = whole;                                                             \
    archive(__VA_ARGS__);                                                                    \
  }

namespace cltune {

/// An empty struct is serialisable without CLTUNE_WIRE_FIELDS.
template <class Archive, class Empty>
requires std::is_empty_v<Empty>
void serialize(Archive& /*archive*/, Empty& /*nothing*/) {}

}  // namespace cltune
