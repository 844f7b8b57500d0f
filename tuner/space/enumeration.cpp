#include "space/enumeration.hpp"

#include <algorithm>
#include <exception>
#include <set>

#include <cltune/error.hpp>

namespace cltune {
namespace {

constexpr std::size_t max_stored_values = std::size_t{1} << 25;

using ParameterSet = std::set<std::size_t>;

ParameterSet parameters_read(const Space& space, const Formula& formula) {
  ParameterSet parameters;
  for (const std::size_t slot : formula.reads) {
    if (space.slots.is_parameter(slot)) parameters.insert(slot - space.slots.parameters);
  }
  return parameters;
}

struct OpenConstraint {
  const Formula* formula;
  ParameterSet unbound;
  bool touched = false;  // The group being formed has bound one of its parameters.
};

}  // namespace

// A depth-first walk over one group that tests each constraint as soon as its last parameter is bound.
class Enumeration::Walk {
 public:
  Walk(const Enumeration& owner, const Group& group, std::uint64_t effort)
      : owner_(owner), group_(group), scope_(owner.scope_), row_(group.parameters.size()), effort_(effort) {}

  std::uint64_t effort_left() const { return effort_; }
  const std::vector<std::uint16_t>& row() const { return row_; }

  // False if the effort runs out.
  bool list(std::vector<std::uint16_t>& rows, std::size_t depth = 0, const std::exception_ptr& pending = nullptr) {
    if (depth == row_.size()) {
      if (pending) std::rethrow_exception(pending);
      rows.insert(rows.end(), row_.begin(), row_.end());
      return rows.size() < max_stored_values;
    }
    for (std::size_t value = 0; value < values_at(depth).size(); ++value) {
      if (effort_ == 0) return false;
      std::exception_ptr error = pending;
      if (bind(depth, value, error) && !list(rows, depth + 1, error)) return false;
    }
    return true;
  }

  // Descends at random, starting over at a dead end. False if the effort runs out.
  bool draw(Random& random) {
    for (std::size_t depth = 0; depth < row_.size();) {
      const std::size_t count = values_at(depth).size();
      bool bound = false;
      for (std::size_t tries = 0; tries < 2 * count && !bound; ++tries) {
        if (effort_ == 0) return false;
        std::exception_ptr error;
        bound = bind(depth, random.below(count), error) && !error;
      }
      depth = bound ? depth + 1 : 0;
    }
    return true;
  }

 private:
  const std::vector<expr::Value>& values_at(std::size_t depth) const {
    return owner_.values_[group_.parameters[depth]];
  }

  // A constraint that cannot be evaluated counts only if no other rules the configuration out, so its error is kept.
  bool bind(std::size_t depth, std::size_t value, std::exception_ptr& error) {
    --effort_;
    row_[depth] = static_cast<std::uint16_t>(value);
    scope_.set(scope_.space().slots.parameters + group_.parameters[depth], values_at(depth)[value]);
    for (const Formula* constraint : group_.tests[depth]) {
      try {
        if (!expr::truthy(scope_.evaluate_with_variables(*constraint))) return false;
      } catch (const InputError&) {
        effort_ -= std::min<std::uint64_t>(effort_, 100);  // A throw costs as much as that many tests.
        if (!error) error = std::current_exception();
      }
    }
    return true;
  }

  const Enumeration& owner_;
  const Group& group_;
  Scope scope_;
  std::vector<std::uint16_t> row_;
  std::uint64_t effort_;
};

Enumeration::Enumeration(const Domain& domain, std::uint64_t effort) : scope_(domain.scope()), lists_(domain.values()) {
  const Space& space = scope_.space();
  for (const auto& list : domain.values()) {
    values_.emplace_back();
    for (const auto& value : list) values_.back().push_back(to_expr(value));
  }
  for (const auto& constraint : space.constraints) {
    if (parameters_read(space, constraint).empty() && !expr::truthy(scope_.evaluate_with_variables(constraint))) {
      size_ = 0;
      return;
    }
  }
  form_groups(space);
  size_ = 1;
  for (auto& group : groups_) {
    // A lone parameter is always listed, whatever the groups before it have used up.
    Walk walk(*this, group, std::max<std::uint64_t>(effort, values_[group.parameters.front()].size()));
    group.listed = walk.list(group.rows);
    effort = walk.effort_left();
    if (!group.listed) group.rows = std::vector<std::uint16_t>();
    if (group.listed && group.rows.empty()) {
      size_ = 0;
      return;
    }
    if (size_ && (!group.listed || __builtin_mul_overflow(*size_, group.size(), &*size_))) size_.reset();
  }
}

void Enumeration::form_groups(const Space& space) {
  std::vector<OpenConstraint> open;
  for (const auto& constraint : space.constraints) open.push_back({&constraint, parameters_read(space, constraint)});
  std::erase_if(open, [](const auto& constraint) { return constraint.unbound.empty(); });
  const auto cost = [&](const OpenConstraint& constraint) {
    double combinations = 1;
    for (const std::size_t parameter : constraint.unbound)
      combinations *= static_cast<double>(values_[parameter].size());
    return std::pair(!constraint.touched, combinations);
  };

  std::vector<bool> bound(values_.size());
  for (std::size_t first = 0; first < values_.size(); ++first) {
    if (bound[first]) continue;
    Group& group = groups_.emplace_back();
    for (std::size_t next = first;;) {
      bound[next] = true;
      group.parameters.push_back(next);
      auto& tests = group.tests.emplace_back();
      for (auto& constraint : open) {
        constraint.touched |= constraint.unbound.erase(next) > 0;
        if (constraint.unbound.empty()) tests.push_back(constraint.formula);
      }
      std::erase_if(open, [](const auto& constraint) { return constraint.unbound.empty(); });
      // Go on with the constraint that is nearest to being testable, so that dead ends show early.
      const auto nearest =
          std::min_element(open.begin(), open.end(), [&](const auto& a, const auto& b) { return cost(a) < cost(b); });
      if (nearest == open.end() || !nearest->touched) break;
      next = *nearest->unbound.begin();
    }
  }
}

void Enumeration::place(const Group& group, const std::uint16_t* row, Configuration& configuration) const {
  configuration.resize(values_.size());
  for (std::size_t k = 0; k < group.parameters.size(); ++k) configuration[group.parameters[k]] = row[k];
}

Configuration Enumeration::at(std::uint64_t index) const {
  Configuration configuration;
  for (auto group = groups_.rbegin(); group != groups_.rend(); ++group) {
    place(*group, &group->rows[index % group->size() * group->parameters.size()], configuration);
    index /= group->size();
  }
  return configuration;
}

std::optional<Configuration> Enumeration::sample(Random& random) const {
  if (size_ == 0) return std::nullopt;
  Configuration configuration;
  for (const auto& group : groups_) {
    if (group.listed) {
      place(group, &group.rows[random.below(group.size()) * group.parameters.size()], configuration);
      continue;
    }
    Walk walk(*this, group, default_effort);
    if (!walk.draw(random)) return std::nullopt;
    place(group, walk.row().data(), configuration);
  }
  return configuration;
}

bool Enumeration::contains(const Configuration& configuration) const {
  if (size_ == 0) return false;
  Scope scope = scope_;
  for (std::size_t k = 0; k < values_.size(); ++k)
    scope.set(scope.space().slots.parameters + k, values_[k][configuration[k]]);
  try {
    const auto& constraints = scope.space().constraints;
    return std::all_of(constraints.begin(), constraints.end(), [&](const Formula& constraint) {
      return expr::truthy(scope.evaluate_with_variables(constraint));
    });
  } catch (const InputError&) {
    return false;
  }
}

Parameters baseline_of(const Domain& domain, const Enumeration& enumeration) {
  std::vector<std::string> warnings;
  Random random(0);
  auto baseline = domain.default_configuration(warnings);
  if (!baseline) baseline = enumeration.size() > 0 ? enumeration.at(0) : enumeration.sample(random);
  return baseline ? domain.parameters_of(*baseline) : Parameters();
}

}  // namespace cltune
