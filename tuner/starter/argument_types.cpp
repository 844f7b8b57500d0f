// No OpenCL query describes a typedef or a struct, so a probe has the compiler initialise one. Without inner braces, C
// gives one initialiser to each scalar or vector however deep it lies, and the resulting bytes show each one's place
// and type. Neighbours get -3 and -5 in turn, so equal neighbours are one vector.

#include "starter/argument_types.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "support/text.hpp"

namespace cltune {
namespace {

using Field = ArgumentType::Field;

constexpr std::size_t widest_vector = 16;
constexpr std::size_t probed_bytes = sizeof(std::uint32_t) + 2 * largest_probed_type;

std::string probe_for(const std::string& type) {
  std::string marks;
  std::string signs;
  for (std::size_t k = 0; k < largest_probed_type / 2; ++k) {
    marks += "-3, -5,\n";
    signs += "-1.0f, -1.0f,\n";  // An unsigned type cannot hold this, and gets another value.
  }
  return fmt::format(R"(
typedef struct {{ {0} cltune_value; }} cltune_box;
__constant cltune_box cltune_marks = {{{1}}};
__constant cltune_box cltune_signs = {{{2}}};
__kernel void {3}(__global uchar* cltune_out) {{
  *(__global uint*)cltune_out = sizeof(cltune_box);
  for (size_t cltune_k = 0; cltune_k < sizeof(cltune_box) && cltune_k < {4}; ++cltune_k) {{
    cltune_out[4 + cltune_k] = ((__constant uchar*)&cltune_marks)[cltune_k];
    cltune_out[4 + {4} + cltune_k] = ((__constant uchar*)&cltune_signs)[cltune_k];
  }}
}}
)",
                     type, marks, signs, probe_kernel, largest_probed_type);
}

std::string stored(ScalarType type, int number) {
  std::string bytes(size_of(type), '\0');
  store_scalar(type, bytes.data(), number);
  return bytes;
}

// The scalar or vector whose mark starts `marks`, if there is one.
std::optional<ElementType> marked_type(std::string_view marks, char sign) {
  using enum ScalarType;
  constexpr std::array<std::pair<ScalarType, ScalarType>, 7> types{
      {{f64, f64}, {f32, f32}, {f16, f16}, {i64, u64}, {i32, u32}, {i16, u16}, {i8, u8}}};
  for (const auto& [with_sign, without_sign] : types) {
    for (const int number : {-3, -5}) {
      const std::string mark = stored(with_sign, number);
      std::uint8_t width = 0;
      while (width < widest_vector && marks.substr(width * mark.size()).starts_with(mark)) ++width;
      if (width > 0) return ElementType{sign == '\xff' ? with_sign : without_sign, width};
    }
  }
  if (marks[0] == 1) return ElementType{u8};  // A bool.
  return std::nullopt;
}

// Whether a space, which lays out structs by OpenCL C's rules, would put the fields where the compiler has.
bool follows_the_rules(const ArgumentType& type) {
  return std::ranges::all_of(type.fields, [&](const Field& field) {
    return parse_element_type(name_of(field.type)) && field.offset % field.type.bytes() == 0 &&
           type.bytes % field.type.bytes() == 0;
  });
}

ArgumentType read_type(const std::string& probed) {
  std::uint32_t bytes = 0;  // An embedded device may have no 64-bit integers.
  std::memcpy(&bytes, probed.data(), sizeof bytes);
  ArgumentType type{.bytes = bytes, .fields = {}};
  if (type.bytes > largest_probed_type) return opaque_type(type.bytes);
  const std::string_view marks = std::string_view(probed).substr(sizeof bytes, type.bytes);
  std::uint64_t end = 0;
  std::uint64_t widest = 1;
  const auto pad_to = [&](std::uint64_t offset, std::uint64_t alignment) {
    if (offset - end >= alignment) type.fields.push_back({{ScalarType::u8}, end, offset - end});
  };
  for (std::uint64_t at = 0; at < type.bytes; at = std::max(at + 1, end)) {
    const auto found = marked_type(marks.substr(at), probed[sizeof bytes + largest_probed_type + at]);
    if (!found) continue;
    pad_to(at, found->bytes());
    if (!type.fields.empty() && type.fields.back().type == *found) {
      ++type.fields.back().count;
    } else {
      type.fields.push_back({*found, at});
    }
    end = at + found->bytes();
    widest = std::max(widest, found->bytes());
  }
  if (end <= type.bytes) pad_to(type.bytes, widest);
  return end <= type.bytes && follows_the_rules(type) ? type : opaque_type(type.bytes);
}

std::string field_type(const Field& field) {
  return name_of(field.type) + (field.count > 1 ? fmt::format("[{}]", field.count) : "");
}

Json::Array numbers_in(ElementType type, const char* bytes) {
  std::array<std::uint64_t, widest_vector> aligned{};
  std::memcpy(aligned.data(), bytes, type.bytes());
  Json::Array numbers;
  for (std::size_t k = 0; k < type.width; ++k) {
    const std::string text = format_scalar({type.scalar, aligned.data(), type.width}, k);
    // JSON has no nan, inf or negative zero, but expressions do.
    numbers.push_back(text.find('n') != std::string::npos ? Json(text)
                      : text == "-0" || text == "-0.0"    ? Json("-0.0")
                                                          : Json::parse(text, text));
  }
  return numbers;
}

}  // namespace

bool is_image_type(std::string_view type) { return type.starts_with("image") && type.ends_with("_t"); }

Json value_json(ElementType type, const char* bytes) {
  const Json::Array numbers = numbers_in(type, bytes);
  return numbers.size() == 1 ? numbers.front() : Json(numbers);
}

ArgumentType opaque_type(std::uint64_t bytes) { return {bytes, {{{ScalarType::u8}, 0, bytes}}}; }

std::optional<ElementType> ArgumentType::element() const {
  return fields.size() == 1 && fields.front().count == 1 ? std::optional(fields.front().type) : std::nullopt;
}

Json ArgumentType::buffer_type() const {
  if (const auto plain = element()) return name_of(*plain);
  Json::Array names;
  for (const auto& field : fields) names.emplace_back(field_type(field));
  return Json().add("struct", names);
}

Json ArgumentType::argument(const std::string& value) const {
  Json::Array members;
  for (const auto& field : fields) {
    Json::Array numbers;
    for (std::uint64_t k = 0; k < field.count; ++k) {
      for (auto& number : numbers_in(field.type, &value.at(field.offset + k * field.type.bytes())))
        numbers.push_back(std::move(number));
    }
    const auto is_like_the_first = [&](const Json& number) { return number.dump() == numbers.front().dump(); };
    const bool all_alike = std::ranges::all_of(numbers, is_like_the_first);
    members.push_back(Json().add(field_type(field), all_alike ? numbers.front() : Json(numbers)));
  }
  return element() ? members.front() : Json().add("struct", members);
}

std::vector<std::optional<ArgumentType>> argument_types(Worker& compiler, const std::string& source,
                                                        const std::string& options, const Signature& signature) {
  const auto ask = [&](const std::string& name) -> std::optional<ArgumentType> {
    if (const auto plain = parse_element_type(name)) return ArgumentType{plain->bytes(), {{*plain}}};
    if (name == "void" || name == "sampler_t" || is_image_type(name)) return std::nullopt;
    const auto answer = compiler.inspect(source + probe_for(name), {options + " -w"}, probed_bytes);
    const auto* inspection = std::get_if<Inspection>(&answer);
    const auto type = inspection != nullptr ? std::optional(read_type(inspection->probed)) : std::nullopt;
    return type && type->bytes > 0 ? type : std::nullopt;
  };
  std::map<std::string, std::optional<ArgumentType>> known;
  std::vector<std::optional<ArgumentType>> types;
  for (const auto& declared : signature.arguments) {
    const std::string name = base_type(declared);
    if (declared.bytes > 0 && name == "struct") {
      types.emplace_back(opaque_type(declared.bytes));  // CUDA's compiler gives only the size.
      continue;
    }
    types.push_back(known.contains(name) ? known[name] : known[name] = ask(name));
  }
  return types;
}

}  // namespace cltune
