#pragma once

#include <cstddef>
#include <vector>

#include "expr/syntax/tree.hpp"
#include "space/domain.hpp"

namespace cltune {

/// Some nodes of one formula, joined by `and`.
struct Fragment {
  const Formula* formula;
  std::vector<const expr::Node*> nodes;
  std::vector<std::size_t> variables;   ///< The slots of those to work out first. Ascending.
  std::vector<std::size_t> parameters;  ///< Those that it depends on and that have several values. Ascending.
};

/// The fragment of these nodes. It also depends on `slots`.
Fragment fragment_of(const Domain& domain, const Formula& formula, std::vector<const expr::Node*> nodes,
                     std::vector<std::size_t> slots = {});

/// Works fragments out with the general evaluator.
class FragmentEvaluator {
 public:
  explicit FragmentEvaluator(const Domain& domain);

  /// Reads only the positions of the fragment's parameters. Throws expr::Error.
  expr::Value evaluate(const Fragment& fragment, const ValueIndices& configuration);

 private:
  const Space* space_;
  std::vector<std::vector<expr::Value>> values_;
  std::vector<expr::Value> slots_;
};

}  // namespace cltune
