#include "api/runtime/c_winner.hpp"

#include <utility>

namespace cltune {
namespace {

static_assert(CLTUNE_MATCH_EXACT == static_cast<int>(Match::exact) &&
              CLTUNE_MATCH_OTHER_DRIVER == static_cast<int>(Match::other_driver) &&
              CLTUNE_MATCH_NEAREST_SIZE == static_cast<int>(Match::nearest_size) &&
              CLTUNE_MATCH_SIMILAR_DEVICE == static_cast<int>(Match::similar_device) &&
              CLTUNE_MATCH_DEFAULT == static_cast<int>(Match::space_default));

cltune_type type_of(const Value& value) {
  if (std::holds_alternative<bool>(value)) return CLTUNE_TYPE_BOOL;
  if (std::holds_alternative<std::int64_t>(value)) return CLTUNE_TYPE_INT;
  return std::holds_alternative<double>(value) ? CLTUNE_TYPE_DOUBLE : CLTUNE_TYPE_STRING;
}

}  // namespace

CWinner::CWinner(Winner winner) : cltune_winner{}, winner_(std::move(winner)), time_ms_(winner_.time_ms()) {
  parameters_.reserve(winner_.parameters().size());
  for (const auto& [name, value] : winner_.parameters()) parameters_.push_back({name.c_str(), type_of(value)});
  sizes_.reserve(winner_.problem().size());
  for (const auto& [name, size] : winner_.problem()) sizes_.push_back({name.c_str(), size});
  describe_steps();

  static_cast<cltune_winner&>(*this) = {
      .match = static_cast<cltune_match>(winner_.match()),
      .parameters = parameters_.data(),
      .parameter_count = parameters_.size(),
      .source = winner_.source().c_str(),
      .options = winner_.options().c_str(),
      .steps = steps_.data(),
      .step_count = steps_.size(),
      .verified = winner_.verified(),
      .time_ms = time_ms_ ? &*time_ms_ : nullptr,
      .device = winner_.device().c_str(),
      .sizes = sizes_.data(),
      .size_count = sizes_.size(),
      .cache = winner_.cache() == CacheMode::cold ? CLTUNE_CACHE_COLD : CLTUNE_CACHE_WARM,
      .origin = winner_.origin().c_str(),
  };
}

void CWinner::describe_steps() {
  for (const Step& step : winner_.steps()) {
    for (const auto& [position, bytes] : step.local_bytes) {
      local_arguments_.push_back({static_cast<std::uint32_t>(position), bytes});
    }
  }
  const cltune_local_argument* next = local_arguments_.data();
  for (const Step& step : winner_.steps()) {
    steps_.push_back({step.kernel.c_str(), static_cast<std::uint32_t>(step.global.size()), step.global.data(),
                      step.local.empty() ? nullptr : step.local.data(), next, step.local_bytes.size()});
    next += step.local_bytes.size();
  }
}

}  // namespace cltune
