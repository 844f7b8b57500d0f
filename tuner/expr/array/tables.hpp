#pragma once

#include <optional>

#include "expr/array/term_graph.hpp"

namespace cltune::array_expr {

/// Replaces `loop` with a load from a table of prefix totals, if all elements fold the same items and differ only in
/// where they stop, as in sum(x[k] for k in range(i + 1)). This makes quadratic work linear.
std::optional<Ref> as_running_total(TermGraph& graph, const Term& loop);

/// Sorts a table from TermGraph::new_table on all cores. NaN goes last.
void sort_table(MutableArrayView table, Stop stop);

}  // namespace cltune::array_expr
