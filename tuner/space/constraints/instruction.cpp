#include "space/constraints/instruction.hpp"

#include "expr/limits.hpp"

namespace cltune {

Instruction table_of(const Domain& domain, const Fragment& fragment, FragmentEvaluator& evaluator) {
  Instruction instruction;
  std::uint32_t entries = 1;
  for (const std::size_t parameter : fragment.parameters) {
    instruction.axes.push_back({static_cast<std::uint32_t>(parameter), entries});
    entries *= static_cast<std::uint32_t>(domain.values()[parameter].size());
  }
  instruction.table.assign(entries, expr::Scalar::unknown());
  ValueIndices configuration(domain.values().size());
  for (expr::Scalar& entry : instruction.table) {
    try {
      entry = expr::Scalar::of(evaluator.evaluate(fragment, configuration));
    } catch (const expr::LimitError&) {
      break;  // Such entries are slow to compute, and other conditions may rule them all out, so they stay unknown.
    } catch (const expr::Error&) {
      entry = expr::Scalar::error();
    }
    for (const std::size_t parameter : fragment.parameters) {
      if (++configuration[parameter] < domain.values()[parameter].size()) break;
      configuration[parameter] = 0;
    }
  }
  instruction.bounds = expr::Bounds::of(instruction.table.front());
  for (const expr::Scalar entry : instruction.table)
    instruction.bounds = expr::hull(instruction.bounds, expr::Bounds::of(entry));
  return instruction;
}

}  // namespace cltune
