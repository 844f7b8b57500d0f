#include "space/t1/contents.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>

#include "support/text.hpp"

namespace cltune::t1 {
namespace {

// "[1, 2]" for a JSON list.
std::string value_text(const Reader& reader, const JsonNode& node) {
  if (!node.is_array()) return reader.expression(node);
  std::vector<std::string> components;
  for (const auto& item : node.items()) components.push_back(reader.expression(item));
  return "[" + join(components, ", ") + "]";
}

std::string constant_contents(Reader& reader, const JsonNode& node, const Type& type) {
  const auto value = reader.find(node, {"FillValue", "value"});
  if (!value) return "0";
  std::string text = value_text(reader, *value);
  if (!text.starts_with('[') || !text.ends_with(']')) return text;
  // A list gives a vector's components. The fourth place of a 3-vector is padding.
  const std::size_t slots = type.element.slots();
  if (value->is_array() && value->items().size() != type.element.width) {
    value->fail_type(fmt::format("one number, or {} for a {}", int{type.element.width}, name_of(type.element)));
  }
  return fmt::format(fmt::runtime(type.element.width == 3 ? "({} + [0])[i % {}]" : "{}[i % {}]"), text, slots);
}

std::string random_contents(Reader& reader, const JsonNode& node, const Type& type, Dialect dialect) {
  const auto value = reader.find(node, {"FillValue"});
  const std::string limit = value ? reader.expression(*value) : "1";
  if (!is_floating(type.element.scalar)) return fmt::format("randint(min(0, int({0})), max(0, int({0})))", limit);
  if (dialect == Dialect::ktt) return fmt::format("uniform(0, {})", limit);
  if (limit != "1" && limit != "1.0") {
    reader.warn(*value, "it is ignored: Random is the standard normal distribution, as in Kernel Tuner");
  }
  return "normal(0, 1)";
}

}  // namespace

Type read_type(Reader& reader, const JsonNode& argument) {
  // In T1 the number after int counts bits, and the number after float counts components.
  static const std::map<std::string, std::string> names{
      {"bool", "uchar"},       {"int8", "char"},          {"uint8", "uchar"},          {"int16", "short"},
      {"uint16", "ushort"},    {"int32", "int"},          {"uint32", "uint"},          {"int64", "long"},
      {"uint64", "ulong"},     {"float32", "float"},      {"float64", "double"},       {"unsignedchar", "uchar"},
      {"unsignedint", "uint"}, {"unsignedlong", "ulong"}, {"unsignedshort", "ushort"}, {"custom", "uchar"}};
  const JsonNode node = reader.at(argument, {"Type"}, "give a type such as float or int32");
  const std::string name = lower_case(trim(node.string()));
  const auto element = parse_element_type(names.contains(name) ? names.at(name) : name);
  if (!element) node.fail(fmt::format("unknown type '{}'; give one such as int32, uint8 or float4", node.string()));
  Type type{*element};
  if (name == "custom") {
    const JsonNode size = reader.at(argument, {"TypeSize"}, "give the bytes of one element of the custom type");
    const double bytes = read_number(size);
    if (bytes < 1 || bytes > 0x1p32 || bytes != std::floor(bytes)) size.fail_type("a number of bytes");
    type.custom_bytes = static_cast<std::uint64_t>(bytes);
  } else if (const auto size = reader.find(argument, {"TypeSize"})) {
    if (read_number(*size) == static_cast<double>(type.bytes())) return type;
    reader.warn(*size,
                fmt::format("it is ignored: OpenCL's {} has {}", name_of(*element), count_of(type.bytes(), "byte")));
  }
  return type;
}

Fill read_fill_type(Reader& reader, const JsonNode& node) {
  const std::string name = reader.word(node, {"FillType"});
  if (name.empty()) return reader.find(node, {"FillValue", "value"}) ? Fill::constant : Fill::none;
  if (name == "uninitialized") return Fill::none;
  if (name == "constant") return Fill::constant;
  if (name == "random") return Fill::random;
  if (name == "generator") return Fill::generator;
  if (name == "binaryraw") return Fill::raw;
  const JsonNode given = reader.at(node, {"FillType"}, "");
  if (name == "script") {
    given.fail("cltune never runs a script that a T1 file names; save the data to a file, and use BinaryRaw");
  }
  given.fail(fmt::format("cltune cannot fill from '{}'; use Constant, Random, Generator or BinaryRaw", given.string()));
}

JsonNode raw_file(Reader& reader, const JsonNode& node) { return reader.at(node, {"DataSource"}, "name the file"); }

Json read_contents(Reader& reader, const JsonNode& node, Fill fill, const Type& type, Dialect dialect) {
  if (fill == Fill::raw) return Json().add("raw", reader.definition_path(raw_file(reader, node).string()));
  std::string text;
  if (fill == Fill::random) {
    text = random_contents(reader, node, type, dialect);
  } else if (fill == Fill::generator) {
    text = reader.expression(reader.at(node, {"DataSource"}, "give an expression of the index i"), Use::generator);
    // Other T1 readers truncate as a C cast does, whereas a space refuses a number that is not whole.
    if (!is_floating(type.element.scalar)) text = "int(" + text + ")";
  } else {
    text = constant_contents(reader, node, type);
  }
  Json contents = to_json(text);
  if (type.custom_bytes > 0 && !is_blank(contents)) {
    node.fail("the layout of a custom type is unknown, so only BinaryRaw or the Constant 0 can fill it");
  }
  return contents;
}

Json read_value(Reader& reader, const JsonNode& argument) {
  if (const Fill fill = read_fill_type(reader, argument); fill != Fill::constant && fill != Fill::none) {
    reader.warn(reader.at(argument, {"FillType"}, ""), "it is ignored: a scalar is its FillValue");
  }
  return to_json(value_text(reader, reader.at(argument, {"FillValue", "value"}, "give the scalar's value")));
}

}  // namespace cltune::t1
