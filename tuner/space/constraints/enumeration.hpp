#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "space/constraints/listing.hpp"
#include "space/domain.hpp"
#include "support/random.hpp"

namespace cltune {

/// The configurations that meet a space's constraints.
///
/// Parameters that share no constraint are independent, so the set is a product of groups, and only each group's own
/// valid rows are stored. A group that takes too much work to list is sampled instead.
///
/// Its const functions share working memory, so each thread needs a copy of its own.
class Enumeration final : public ConfigurationSet {
 public:
  /// The number of instructions after which listing gives way to sampling: some tenths of a second.
  static constexpr std::uint64_t default_effort = 64'000'000;

  /// Throws InputError if it finds a configuration for which a constraint raises an error and no other constraint is
  /// false. In a group too large to list, such configurations may go unnoticed, and are then left out of the set.
  explicit Enumeration(const Domain& domain, std::uint64_t effort = default_effort);

  const std::vector<std::string>& names() const override { return names_; }
  const std::vector<std::vector<Value>>& values() const override { return lists_; }
  std::optional<std::uint64_t> size() const override { return size_; }
  ValueIndices at(std::uint64_t index) const override;
  std::optional<ValueIndices> sample(Random& random) const override;
  bool contains(const ValueIndices& configuration) const override;

  /// All configurations if there are at most `limit`, else that many random ones, or fewer if they are hard to find.
  std::vector<ValueIndices> probes(std::size_t limit) const;

 private:
  /// A group, and what is known of its valid rows.
  struct Factor {
    Group group;
    Listing listing;
    std::uint64_t size = 0;     ///< The number of rows, if the listing is complete.
    std::vector<bool> members;  ///< Whether each combination of values is valid. Empty if there are too many.

    const std::uint16_t* row(std::uint64_t index) const { return &listing.rows[index * group.size()]; }
    void index_rows();
    void place(const std::uint16_t* values, ValueIndices& configuration) const;
  };

  bool list_factors(const Domain& domain, std::uint64_t effort);
  bool list_factors(const Domain& domain, std::uint64_t effort, BindingOrder order);
  bool find_example();
  std::optional<ValueIndices> draw(Random& random, std::uint64_t deadline) const;

  std::vector<std::string> names_;
  std::vector<std::vector<Value>> lists_;
  mutable ConstraintChecker checker_;
  std::vector<Factor> factors_;
  std::optional<std::uint64_t> size_ = 0;
  std::optional<ValueIndices> example_;  ///< Nothing if find_example found none; sampling is then not attempted.
};

/// A representative configuration: the space's default, else one valid configuration. Empty if there is none.
Parameters baseline_of(const Domain& domain, const Enumeration& enumeration);

/// The warning for a space that has no valid configuration. It names the constraint that rules out the last ones.
std::string why_empty(const Domain& domain);

}  // namespace cltune
