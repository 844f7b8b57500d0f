#include "search/strategy.hpp"

#include <set>
#include <unordered_map>

#include <cltune/error.hpp>

namespace cltune {
namespace {

// A strategy whose order does not depend on any result.
class FixedOrder : public Strategy {
 public:
  std::vector<Configuration> ask(std::size_t count) final {
    std::vector<Configuration> batch;
    // A space that can only be sampled counts as spent after this many repeats in a row.
    for (std::size_t repeats = 0; batch.size() < count && repeats < seen_.size() + 1000;) {
      const auto configuration = next();
      if (!configuration) break;
      const bool fresh = seen_.insert(*configuration).second;
      if (fresh) batch.push_back(*configuration);
      repeats = fresh ? 0 : repeats + 1;
    }
    return batch;
  }

  void exclude(const Configuration& configuration) final { seen_.insert(configuration); }
  void tell(const Configuration& configuration, std::optional<double> /*time_ms*/) final { exclude(configuration); }

 private:
  virtual std::optional<Configuration> next() = 0;

  std::set<Configuration> seen_;
};

class Exhaustive final : public FixedOrder {
 public:
  explicit Exhaustive(const Enumeration& enumeration) : enumeration_(enumeration) {
    if (!enumeration.size()) throw InputError("the space is too large to list; use --strategy random with --budget");
  }

 private:
  std::optional<Configuration> next() override {
    return given_ < *enumeration_.size() ? std::optional(enumeration_.at(given_++)) : std::nullopt;
  }

  const Enumeration& enumeration_;
  std::uint64_t given_ = 0;
};

class RandomOrder final : public FixedOrder {
 public:
  RandomOrder(const Enumeration& enumeration, std::uint64_t seed) : enumeration_(enumeration), random_(seed) {}

 private:
  // A Fisher-Yates shuffle that stores only the places that it has touched.
  std::optional<Configuration> next() override {
    const auto size = enumeration_.size();
    if (!size) return enumeration_.sample(random_);
    if (given_ == *size) return std::nullopt;
    const std::uint64_t place = given_ + random_.below(*size - given_);
    const std::uint64_t index = index_at(place);
    moved_[place] = index_at(given_);
    moved_.erase(given_++);
    return enumeration_.at(index);
  }

  std::uint64_t index_at(std::uint64_t place) const {
    const auto found = moved_.find(place);
    return found != moved_.end() ? found->second : place;
  }

  const Enumeration& enumeration_;
  Random random_;
  std::uint64_t given_ = 0;
  std::unordered_map<std::uint64_t, std::uint64_t> moved_;
};

}  // namespace

std::unique_ptr<Strategy> make_strategy(StrategyKind kind, const Enumeration& enumeration, std::uint64_t seed) {
  if (kind == StrategyKind::exhaustive) return std::make_unique<Exhaustive>(enumeration);
  return std::make_unique<RandomOrder>(enumeration, seed);
}

}  // namespace cltune
