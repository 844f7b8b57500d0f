#include "expr/limits.hpp"

#include "support/text.hpp"

namespace cltune::expr {

void check_length(Integer length) {
  if (length > Integer{max_length}) {
    throw LimitError("a list or string would be too long (the limit is " + with_commas(max_length) + ")");
  }
}

void StepBudget::spend_on_item(const Value& item, std::size_t copies, std::size_t nesting) {
  spend(copies);
  if (item.kind() == Value::Kind::string) spend(copies * item.string().size());
  if (item.kind() != Value::Kind::list) return;
  if (nesting >= max_nesting)
    throw Error("lists are nested too deeply (the limit is " + with_commas(max_nesting) + ")");
  for (const Value& inner : item.list()) spend_on_item(inner, copies, nesting + 1);
}

void StepBudget::throw_exhausted() {
  throw LimitError("the expression takes too much work (the limit is " + with_commas(max_steps) + " steps)");
}

}  // namespace cltune::expr
