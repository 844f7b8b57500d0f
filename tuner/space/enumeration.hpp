#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/random.hpp"
#include "space/domain.hpp"

namespace cltune {

/// The configurations that meet a space's constraints.
///
/// Parameters that share no constraint are independent, so the set is a product of groups, and only each group's own
/// valid rows are stored. A group that takes too much work to list is sampled instead.
class Enumeration final : public ConfigurationSet {
 public:
  /// Values tried before listing gives way to sampling: some tenths of a second.
  static constexpr std::uint64_t default_effort = 4'000'000;

  /// Throws InputError if a constraint cannot be evaluated for a configuration that meets all others.
  explicit Enumeration(const Domain& domain, std::uint64_t effort = default_effort);

  const std::vector<std::vector<Value>>& values() const override { return lists_; }
  std::optional<std::uint64_t> size() const override { return size_; }
  Configuration at(std::uint64_t index) const override;
  std::optional<Configuration> sample(Random& random) const override;
  bool contains(const Configuration& configuration) const override;

 private:
  /// Parameters that constraints tie together, in the order in which they are bound.
  struct Group {
    std::vector<std::size_t> parameters;
    std::vector<std::vector<const Formula*>> tests;  ///< For each parameter, the constraints that it completes.
    std::vector<std::uint16_t> rows;                 ///< The valid rows, one after the other.
    bool listed = false;

    std::size_t size() const { return rows.size() / parameters.size(); }
  };
  class Walk;

  void form_groups(const Space& space);
  void place(const Group& group, const std::uint16_t* row, Configuration& configuration) const;

  Scope scope_;
  std::vector<std::vector<Value>> lists_;
  std::vector<std::vector<expr::Value>> values_;
  std::vector<Group> groups_;
  std::optional<std::uint64_t> size_;
};

/// The configuration that stands for a space where one must: its default, else its first. Empty if it has none.
Parameters baseline_of(const Domain& domain, const Enumeration& enumeration);

}  // namespace cltune
