#include "tuning/function_references.hpp"

#include <fmt/core.h>

#include "space/read/names_reader.hpp"

namespace cltune {
namespace {

std::size_t buffer_named(const Space& space, std::string_view name) {
  return read_buffer_name(space, JsonNode(Json(std::string(name)), space.path + ": host reference"));
}

class Buffers final : public ReferenceBuffers {
 public:
  Buffers(const Space& space, const Problem& problem, const std::vector<ArrayView>& initial, MutableArrayView expected)
      : space_(space), problem_(problem), initial_(initial), expected_(expected) {}

  const Problem& problem() const override { return problem_; }

 private:
  std::span<const std::byte> initial_bytes(std::string_view buffer, std::size_t size, bool floating) const override {
    const ArrayView view = initial_[buffer_named(space_, buffer)];
    if (view.data == nullptr)
      throw InputError(fmt::format("{}: host reference: '{}' has no fill", space_.path, buffer));
    require_type(view.type, size, floating);
    return {static_cast<const std::byte*>(view.data), view.size * size};
  }

  std::span<std::byte> expected_bytes(std::size_t size, bool floating) const override {
    require_type(expected_.type, size, floating);
    return {static_cast<std::byte*>(expected_.data), expected_.size * size};
  }

  void require_type(ScalarType type, std::size_t size, bool floating) const {
    if (size == size_of(type) && floating == (is_floating(type) && size_of(type) > 2)) return;
    throw InputError(fmt::format("{}: host reference: a buffer of {} was asked for as {}-byte {}", space_.path,
                                 name_of(type), size, floating ? "floats" : "integers"));
  }

  const Space& space_;
  const Problem& problem_;
  const std::vector<ArrayView>& initial_;
  MutableArrayView expected_;
};

}  // namespace

void attach_references(Space& space, const std::vector<HostReference>& references) {
  if (references.empty()) return;
  const std::string place = space.path + ": host reference";
  const auto constant = [&](std::optional<double> number) {
    return number ? std::optional(Formula{expr::Expression::constant(expr::Value(*number)), place, {}}) : std::nullopt;
  };
  for (const auto& reference : references) {
    const std::size_t buffer = buffer_named(space, reference.buffer);
    const Access access = space.buffers[buffer].access;
    if (access == Access::in || access == Access::scratch || !reference.compute) {
      throw InputError(
          fmt::format(R"({}: '{}' needs a function, and the access "out" or "inout")", place, reference.buffer));
    }
    std::erase_if(space.test.checks, [&](const CheckSpec& check) { return check.buffer == buffer; });
    const auto compute = [&space, function = reference.compute](const auto&... arguments) {
      function(Buffers(space, arguments...));
    };
    space.test.checks.push_back({buffer, std::nullopt, constant(reference.rtol), constant(reference.atol),
                                 FunctionReference{reference.version, compute}});
  }
}

}  // namespace cltune
