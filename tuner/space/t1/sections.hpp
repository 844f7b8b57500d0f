#pragma once

#include <string>
#include <utility>
#include <vector>

#include "space/t1/reader.hpp"

/// The readers of a T1 file's parts, in the order in which they run.
namespace cltune::t1 {

/// Adds `parameters`.
void read_parameters(Reader& reader, const JsonNode& configuration_space);

/// Adds `problem`, from ProblemSize.
void read_problem(Reader& reader, const JsonNode& kernel);

/// Adds `constraints` and `default`.
void read_conditions(Reader& reader, const JsonNode& configuration_space);

/// Reads Budget and Search. What cannot be used gives a warning.
void read_search(Reader& reader, const JsonNode& root);

/// The tuner whose conventions a T1 file's launch follows.
enum class Dialect : std::uint8_t { ktt, kernel_tuner };

Dialect dialect_of(Reader& reader, const JsonNode& kernel);

/// Macros that a kernel may expect beyond its parameters, and their expressions.
using ImpliedMacros = std::vector<std::pair<std::string, std::string>>;

/// Adds `groups` or `global`, and `local`, to a step.
ImpliedMacros read_sizes(Reader& reader, const JsonNode& kernel, Dialect dialect, Json& step);

struct Arguments {
  Json::Object buffers;
  Json::Array args;
  Json::Array checks;
};

/// Reads Arguments and ReferenceArguments. `identifiers` are the source's.
Arguments read_arguments(Reader& reader, const JsonNode& kernel, Dialect dialect,
                         const std::set<std::string>& identifiers);

}  // namespace cltune::t1
