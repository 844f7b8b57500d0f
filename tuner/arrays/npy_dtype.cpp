#include "arrays/npy_dtype.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "support/text.hpp"

namespace cltune {
namespace {

constexpr std::array<std::string_view, 11> type_codes{"i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"};
constexpr std::size_t most_dtype_scalars = 4096;
constexpr std::size_t deepest_dtype = 32;

// A dtype is a code such as '<f4', or a list of fields: [('name', dtype), ('name', dtype, (2, 3))]. Padding is a field
// with a code such as '|V4'. PyOpenCL's vector types give a field a title too, as in (('x', 's0'), '<f4'), and call
// the fourth field of a 3-vector 'padding0'.
class DtypeParser {
 public:
  explicit DtypeParser(std::string_view text) : text_(text) {}

  bool dtype(NpyDtype& into, std::size_t depth = 0) {
    if (!take('[')) return code(into);
    for (std::optional<std::string_view> earlier_name; !take(']');) {
      NpyDtype field;
      if (depth > deepest_dtype || !take('(')) return false;
      const auto name = field_name();
      if (!name || !take(',') || !dtype(field, depth + 1)) return false;
      if (name == "padding0" && earlier_name == "s2") field = {{.bytes = field.layout.bytes}};
      earlier_name = name;
      const auto copies = take(',') ? shape_size() : std::optional<std::size_t>(1);
      if (!copies || !take(')') || into.big_endian.size() + *copies * field.big_endian.size() > most_dtype_scalars)
        return false;
      for (std::size_t k = 0; k < *copies; ++k) append(into, field);
      take(',');
    }
    return true;
  }

 private:
  static void append(NpyDtype& into, const NpyDtype& field) {
    for (const auto& scalar : field.layout.scalars)
      into.layout.scalars.push_back({"", scalar.type, into.layout.bytes + scalar.offset});
    into.big_endian.insert(into.big_endian.end(), field.big_endian.begin(), field.big_endian.end());
    into.is_complex.insert(into.is_complex.end(), field.is_complex.begin(), field.is_complex.end());
    into.layout.bytes += field.layout.bytes;
  }

  bool take(char wanted) {
    text_ = trim(text_);
    if (!text_.starts_with(wanted)) return false;
    text_.remove_prefix(1);
    return true;
  }

  std::optional<std::string_view> until(char end) {
    const std::size_t length = text_.find(end);
    if (length == std::string_view::npos) return std::nullopt;
    const std::string_view before = text_.substr(0, length);
    text_.remove_prefix(length + 1);
    return before;
  }

  std::optional<std::string_view> quoted() { return take('\'') ? until('\'') : take('"') ? until('"') : std::nullopt; }

  std::optional<std::string_view> field_name() {
    if (!take('(')) return quoted();
    const auto name = quoted() && take(',') ? quoted() : std::nullopt;
    return take(')') ? name : std::nullopt;
  }

  bool code(NpyDtype& into) {
    const std::string_view word = quoted().value_or("");
    if (word.size() < 3) return false;
    if (word[1] == 'V') return (into.layout.bytes = parse_number<std::uint16_t>(word.substr(2)).value_or(0)) > 0;
    const std::string_view kind = word.substr(1);
    const auto* known = std::ranges::find(type_codes, kind == "b1"    ? "u1"
                                                      : kind == "c8"  ? "f4"
                                                      : kind == "c16" ? "f8"
                                                                      : kind);
    if (known == type_codes.end()) return false;
    const bool is_complex = kind.starts_with('c');
    const std::uint8_t parts = is_complex ? 2 : 1;
    into = {layout_of({static_cast<ScalarType>(known - type_codes.begin()), parts}), std::vector(parts, word[0] == '>'),
            std::vector(parts, is_complex)};
    return true;
  }

  std::optional<std::size_t> shape_size() {
    const auto extents = take('(') ? until(')') : std::nullopt;
    if (!extents) return std::nullopt;
    std::size_t size = 1;
    for (const auto& extent : split(*extents, ',')) {
      if (!trim(extent).empty()) size *= parse_number<std::uint16_t>(trim(extent)).value_or(most_dtype_scalars + 1);
      if (size > most_dtype_scalars) return std::nullopt;
    }
    return size;
  }

  std::string_view text_;
};

}  // namespace

std::optional<NpyDtype> parse_npy_dtype(std::string_view text) {
  NpyDtype dtype;
  return DtypeParser(text).dtype(dtype) && !dtype.big_endian.empty() ? std::optional(dtype) : std::nullopt;
}

// NumPy has no bfloat16, so such a field of a struct is given as its bits.
std::string npy_dtype_of(ScalarType type) {
  return fmt::format("'<{}'", type_codes[static_cast<std::size_t>(type == ScalarType::bf16 ? ScalarType::u16 : type)]);
}

std::string npy_dtype_of(const StructLayout& layout) {
  std::vector<std::string> fields;
  std::uint64_t end = 0;
  const auto pad_to = [&](std::uint64_t offset) {
    if (offset > end) fields.push_back(fmt::format("('', '|V{}')", offset - end));
  };
  for (const auto& [name, type, offset] : layout.scalars) {
    pad_to(offset);
    fields.push_back(fmt::format("('{}', {})", name.substr(1), npy_dtype_of(type)));
    end = offset + size_of(type);
  }
  pad_to(layout.bytes);
  return "[" + join(fields, ", ") + "]";
}

}  // namespace cltune
