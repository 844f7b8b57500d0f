#include "arrays/struct_layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>

#include <cltune/error.hpp>

namespace cltune {
namespace {

std::size_t count_of_structs(ArrayView structs, const StructLayout& layout) {
  return structs.size * size_of(structs.type) / layout.bytes;
}

template <class Number>
bool sorts_before(Number a, Number b) {
  return a < b || (std::isnan(b) && !std::isnan(a));
}

}  // namespace

long double load_scalar(ScalarType type, const char* bytes) {
  return visit_type(type, [&](auto scalar) {
    std::memcpy(&scalar, bytes, sizeof scalar);
    return static_cast<long double>(widened(scalar));
  });
}

bool store_scalar(ScalarType type, char* bytes, long double number) {
  return visit_type(type, [&]<class T>(T scalar) {
    if constexpr (std::is_integral_v<T>) {
      using Limits = std::numeric_limits<T>;
      if (number != std::floor(number) || number < Limits::min() || number > Limits::max()) return false;
    }
    scalar = narrowed<T>(number);
    std::memcpy(bytes, &scalar, sizeof scalar);
    return true;
  });
}

StructLayout layout_of(ElementType type) {
  StructLayout layout{.bytes = type.bytes()};
  for (std::size_t k = 0; k < type.width; ++k)
    layout.scalars.push_back({type.width > 1 ? fmt::format(".s{:x}", k) : "", type.scalar, k * size_of(type.scalar)});
  return layout;
}

std::unique_ptr<SharedArray> column_of(ArrayView structs, const StructLayout& layout, std::size_t scalar) {
  const auto& [name, type, offset] = layout.scalars[scalar];
  auto column = std::make_unique<SharedArray>(type, count_of_structs(structs, layout));
  const std::size_t size = size_of(type);
  for (std::size_t k = 0; k < column->view().size; ++k) {
    std::memcpy(static_cast<char*>(column->mutable_view().data) + k * size,
                static_cast<const char*>(structs.data) + k * layout.bytes + offset, size);
  }
  return column;
}

void unpack_structs(ArrayView structs, const StructLayout& layout, MutableArrayView doubles) {
  for (std::size_t k = 0; k < doubles.size; ++k) {
    const StructScalar& scalar = layout.scalars[k % layout.scalars.size()];
    const char* start = static_cast<const char*>(structs.data) + k / layout.scalars.size() * layout.bytes;
    static_cast<double*>(doubles.data)[k] = static_cast<double>(load_scalar(scalar.type, start + scalar.offset));
  }
}

void pack_structs(ArrayView doubles, const StructLayout& layout, MutableArrayView structs) {
  for (std::size_t k = 0; k < doubles.size; ++k) {
    const StructScalar& scalar = layout.scalars[k % layout.scalars.size()];
    char* start = static_cast<char*>(structs.data) + k / layout.scalars.size() * layout.bytes;
    const double number = static_cast<const double*>(doubles.data)[k];
    if (store_scalar(scalar.type, start + scalar.offset, number)) continue;
    throw InputError(fmt::format("at i = {}: the field {} has the type {}, which cannot hold {}", k,
                                 scalar.name.substr(1), name_of(scalar.type), number));
  }
}

void sort_structs(MutableArrayView structs, const StructLayout& layout) {
  const std::size_t count = count_of_structs(structs, layout);
  if (layout.scalars.size() == 1 && layout.bytes == size_of(layout.scalars.front().type)) {
    return visit_type(layout.scalars.front().type, [&]<class T>(T) {
      auto* scalars = static_cast<T*>(structs.data);
      std::sort(scalars, scalars + count, [](T a, T b) { return sorts_before(widened(a), widened(b)); });
    });
  }
  auto* bytes = static_cast<char*>(structs.data);
  const std::vector<char> unsorted(bytes, bytes + count * layout.bytes);
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    for (const auto& scalar : layout.scalars) {
      const long double first = load_scalar(scalar.type, &unsorted[a * layout.bytes + scalar.offset]);
      const long double second = load_scalar(scalar.type, &unsorted[b * layout.bytes + scalar.offset]);
      if (sorts_before(first, second) || sorts_before(second, first)) return sorts_before(first, second);
    }
    return false;
  });
  for (std::size_t k = 0; k < count; ++k)
    std::memcpy(bytes + k * layout.bytes, &unsorted[order[k] * layout.bytes], layout.bytes);
}

}  // namespace cltune
