#include "space/gate.hpp"

#include "expr/limits.hpp"

namespace cltune {

Gate table_of(const Domain& domain, const Fragment& fragment, FragmentEvaluator& evaluator) {
  Gate gate;
  std::uint32_t entries = 1;
  for (const std::size_t parameter : fragment.parameters) {
    gate.axes.push_back({static_cast<std::uint32_t>(parameter), entries});
    entries *= static_cast<std::uint32_t>(domain.values()[parameter].size());
  }
  gate.table.assign(entries, expr::Scalar::unknown());
  Configuration configuration(domain.values().size());
  for (expr::Scalar& entry : gate.table) {
    try {
      entry = expr::Scalar::of(evaluator.evaluate(fragment, configuration));
    } catch (const expr::LimitError&) {
      break;  // Each such entry is slow, and other conditions may see to it that none is needed.
    } catch (const expr::Error&) {
      entry = expr::Scalar::error();
    }
    for (const std::size_t parameter : fragment.parameters) {
      if (++configuration[parameter] < domain.values()[parameter].size()) break;
      configuration[parameter] = 0;
    }
  }
  gate.bounds = expr::Bounds::of(gate.table.front());
  for (const expr::Scalar entry : gate.table) gate.bounds = expr::hull(gate.bounds, expr::Bounds::of(entry));
  return gate;
}

}  // namespace cltune
