#include "space/plan/values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace cltune {
namespace {

constexpr std::size_t max_struct_scalars = 4096;

// The value's bytes as a scalar of that type. Empty if the type cannot hold the value.
std::string scalar_bytes(ScalarType type, const expr::Value& value) {
  if (!value.is_number()) return "";
  return visit_type(type, [&]<class T>(T scalar) -> std::string {
    if constexpr (!std::is_integral_v<T>) {
      scalar = narrowed<T>(expr::to_double(value));
      if (std::isinf(widened(scalar)) && !std::isinf(expr::to_double(value))) return "";
    } else {
      const auto number = whole_number(value);
      if (!number || *number < std::numeric_limits<T>::min() || *number > std::numeric_limits<T>::max()) return "";
      scalar = static_cast<T>(*number);
    }
    return {reinterpret_cast<const char*>(&scalar), sizeof scalar};
  });
}

// The bytes of `count` elements, from a list of all their scalars or from one number for all of them.
std::string element_bytes(const Scope& scope, ElementType type, std::uint64_t count, const Formula& formula) {
  const expr::Value value = scope.evaluate(formula);
  const std::size_t scalars = count * type.width;
  const auto components = value.kind() == expr::Value::Kind::list ? value.list() : expr::Value::List(scalars, value);
  if (components.size() != scalars) {
    scope.fail(formula, fmt::format("a {}{} has {}, not {}", name_of(type), count > 1 ? fmt::format("[{}]", count) : "",
                                    count_of(scalars, "component"), components.size()));
  }
  std::string all;
  for (std::size_t k = 0; k < scalars; ++k) {
    const std::string bytes = scalar_bytes(type.scalar, components[k]);
    if (bytes.empty())
      scope.fail(formula, fmt::format("the type {} cannot hold {}", name_of(type.scalar), expr::repr(components[k])));
    all.resize(k / type.width * type.bytes() + k % type.width * bytes.size());
    all += bytes;
  }
  all.resize(count * type.bytes());
  return all;
}

struct LaidOut {
  StructLayout layout;
  std::uint64_t alignment = 1;
  std::string bytes;  // Zeros where a field has no value.
};

LaidOut lay_out_fields(const Scope& scope, const std::vector<FieldSpec>& fields, std::optional<std::uint64_t> size,
                       const std::string& place) {
  LaidOut whole;
  const auto pad = [&](std::uint64_t alignment, std::optional<std::uint64_t> stated, const std::string& what) {
    if (stated && *stated < whole.bytes.size())
      scope.fail(
          place, {},
          fmt::format("{} is at byte {}, but the field before it ends at byte {}", what, *stated, whole.bytes.size()));
    whole.bytes.resize(stated.value_or((whole.bytes.size() + alignment - 1) / alignment * alignment));
  };
  for (const auto& field : fields) {
    const ElementType type = field.type ? resolve_type(scope, *field.type) : ElementType();
    // CUDA aligns even a double4 to 16 bytes.
    const std::uint64_t alignment =
        scope.program().language == Language::cuda ? std::min<std::uint64_t>(type.bytes(), 16) : type.bytes();
    const LaidOut one = field.type ? LaidOut{layout_of(type), alignment, std::string(type.bytes(), '\0')}
                                   : lay_out_fields(scope, field.fields, field.bytes, place);
    const std::uint64_t count = field.count ? scope.count(*field.count, 1) : 1;
    if (count > max_struct_scalars ||
        whole.layout.scalars.size() + count * one.layout.scalars.size() > max_struct_scalars)
      scope.fail(place, {}, fmt::format("the struct passes the limit of {}", count_of(max_struct_scalars, "scalar")));
    pad(one.alignment, field.offset, "the field '" + field.name + "'");
    whole.alignment = std::max(whole.alignment, one.alignment);
    const std::uint64_t start = whole.bytes.size();
    for (std::uint64_t k = 0; k < count; ++k) {
      const std::string name = "." + field.name + (field.count ? fmt::format("[{}]", k) : "");
      for (const auto& scalar : one.layout.scalars)
        whole.layout.scalars.push_back({name + scalar.name, scalar.type, whole.bytes.size() + scalar.offset});
      whole.bytes += one.bytes;
    }
    if (field.value) whole.bytes.replace(start, std::string::npos, element_bytes(scope, type, count, *field.value));
  }
  pad(whole.alignment, size, "the struct's end");
  whole.layout.bytes = whole.bytes.size();
  return whole;
}

}  // namespace

bool is_constant(const Slots& slots, const Formula& formula) {
  return !formula.expression.is_random() &&
         std::ranges::all_of(formula.reads, [&](std::size_t slot) { return slots.is_variable(slot); });
}

ElementType resolve_type(const Scope& scope, const Template& name) {
  const auto type = parse_element_type(scope.text(name));
  if (!type) scope.fail(name.place, {}, fmt::format("'{}' is not an OpenCL C type", scope.text(name)));
  if (type->width == 3 && scope.program().language == Language::cuda) {
    scope.fail(
        name.place, {},
        fmt::format(
            R"(a {0}3 here is padded to four numbers, and CUDA's is not; give three times as many of {0}, or a struct of "{0}[3]")",
            name_of(type->scalar)));
  }
  return *type;
}

ValueArgument plan_value(const Scope& scope, ElementType type, const Formula& formula) {
  return {type, element_bytes(scope, type, 1, formula)};
}

StructLayout plan_layout(const Scope& scope, const StructSpec& spec) {
  return lay_out_fields(scope, spec.fields, spec.bytes, spec.place).layout;
}

StructArgument plan_struct(const Scope& scope, const StructSpec& spec) {
  return {lay_out_fields(scope, spec.fields, spec.bytes, spec.place).bytes};
}

}  // namespace cltune
