#pragma once

#include <cstdint>

#include "arrays/element.hpp"
#include "space/t1/sections.hpp"

namespace cltune::t1 {

/// An argument's type.
struct Type {
  ElementType element;
  std::uint64_t custom_bytes = 0;  ///< The size of a `custom` type, which is passed as that many uchars.

  std::uint64_t bytes() const { return custom_bytes > 0 ? custom_bytes : element.bytes(); }
};

/// Reads an argument's Type and TypeSize.
Type read_type(Reader& reader, const JsonNode& argument);

/// The FillType of an argument or a reference.
enum class Fill : std::uint8_t { none, constant, random, generator, raw };

/// Reads FillType. Throws InputError for a fill that would run a script, or that cltune does not know.
Fill read_fill_type(Reader& reader, const JsonNode& node);

/// The path that a BinaryRaw fill names.
JsonNode raw_file(Reader& reader, const JsonNode& node);

/// A buffer's contents as a space gives them: a number, an expression of i, or {"raw": path}.
Json read_contents(Reader& reader, const JsonNode& node, Fill fill, const Type& type, Dialect dialect);

/// A scalar argument's value: a number, or an expression that gives one or a list.
Json read_value(Reader& reader, const JsonNode& argument);

}  // namespace cltune::t1
