#pragma once

#include <string>

#include "expr/array/frame.hpp"

// Divides an evaluation among the cores. The pieces depend only on the sizes, so any number of cores gives one result.
namespace cltune::array_expr {

/// Sets out[v] to the value of `term` for each value v of its one variable. An Error says "at NAME = v", for the
/// lowest v that raises.
void fill(const Context& context, const Term& term, std::size_t variable, const std::string& name,
          MutableArrayView out);

/// The bits of the value of a term that has no variables.
Word evaluate_once(const Context& context, const Term& term);

}  // namespace cltune::array_expr
