#include "space/judge.hpp"

namespace cltune {
namespace {

// What other work costs, in gates.
constexpr std::uint64_t bounds_effort = 2;
constexpr std::uint64_t general_effort = 30;
constexpr std::uint64_t general_effort_per_parameter = 10;
constexpr std::uint64_t throw_effort = 1000;

}  // namespace

Judge::Judge(const Domain& domain, Circuit circuit)
    : circuit_(std::move(circuit)), general_(domain), configuration_(domain.values().size()) {
  // No stage runs the constant gates, so they keep these results.
  for (const Gate& gate : circuit_.gates) {
    results_.push_back(gate.evaluate(results_.data(), configuration_.data()));
    bounds_.push_back(gate.bounds);
  }
}

Verdict Judge::on_constants() {
  Verdict verdict = Verdict::valid;
  for (const Condition& condition : circuit_.conditions) {
    if (condition.fragment.parameters.empty()) verdict = std::max(verdict, on(condition));
  }
  return verdict;
}

bool Judge::accepts(const Group& group, const Configuration& configuration) {
  for (const WalkStage& stage : group) {
    if (bind(stage, configuration[stage.parameter]) != Verdict::valid) return false;
  }
  return true;
}

Verdict Judge::in_general(const Condition& condition) {
  spent_ += general_effort + general_effort_per_parameter * condition.fragment.parameters.size();
  try {
    return expr::truthy(general_.evaluate(condition.fragment, configuration_)) ? Verdict::valid : Verdict::ruled_out;
  } catch (const expr::Error&) {
    spent_ += throw_effort;
    return Verdict::faulty;
  }
}

bool Judge::is_dead_end(const Group& group, std::size_t depth) {
  for (const std::uint32_t k : group[depth].gates) bounds_[k] = expr::Bounds::of(results_[k]);
  for (std::size_t later = depth + 1; later < group.size(); ++later) {
    spent_ += bounds_effort * group[later].gates.size();
    for (const std::uint32_t k : group[later].gates) {
      const Gate& gate = circuit_.gates[k];
      bounds_[k] =
          gate.table.empty() ? expr::apply(gate.op, bounds_[gate.a], bounds_[gate.b], bounds_[gate.c]) : gate.bounds;
    }
    for (const std::uint32_t k : group[later].conditions) {
      if (bounds_[circuit_.conditions[k].gate].surely_false()) return true;
    }
  }
  return false;
}

}  // namespace cltune
