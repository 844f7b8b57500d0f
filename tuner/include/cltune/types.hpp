#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>

namespace cltune {

/// The value of one parameter.
using Value = std::variant<bool, std::int64_t, double, std::string>;

/// A configuration, as each parameter's value by name.
using Parameters = std::map<std::string, Value>;

/// The named sizes that a kernel is tuned for, such as {{"n", 1000000}}.
using Problem = std::map<std::string, std::int64_t>;

/// What the device's caches hold when a launch is timed. Times of the two modes are never ranked together.
enum class CacheMode {
  cold,  ///< Flushed before every sample.
  warm,  ///< As the same launch left them.
};

}  // namespace cltune
