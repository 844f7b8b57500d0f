#pragma once

#include <map>
#include <memory>

#include "core/launch_plan.hpp"
#include "space/scope.hpp"
#include "support/stop.hpp"

/// Makes a buffer's contents from a file or from an expression. Every function throws InputError.
namespace cltune {

using Array = std::shared_ptr<SharedArray>;

/// How many elements a file may hold.
enum class Length {
  exact,   ///< As many as the buffer.
  up_to,   ///< No more than the buffer, since only the first ones are compared.
  folded,  ///< Any number of scalars. The array then has the type in which they are folded.
};

/// An array of zeros for `elements` elements of a buffer.
Array allocate(const BufferPlan& buffer, std::uint64_t elements);

Array load_npy(const std::string& path, const std::string& place, const BufferPlan& buffer, Length length);

/// A file's array, or the array that the application gave in its place.
Array load_file(const Scope& scope, const DataFile& file, const BufferPlan& buffer, Length length);

/// The contents that the buffers' names stand for in an expression, and the rest of its circumstances.
struct ArrayInputs {
  const std::vector<BufferPlan>& buffers;
  std::vector<Array> contents;  ///< May have nulls, and may lack the later buffers.
  std::uint64_t seed = 0;
  Stop stop;
};

/// Evaluates `formula` for every index of `into`.
void evaluate_over(const Scope& scope, const Formula& formula, const ArrayInputs& inputs, SharedArray& into);

/// Evaluates `formula` for every scalar of the first `elements` elements of a buffer.
Array evaluate_elements(const Scope& scope, const Formula& formula, const ArrayInputs& inputs, const BufferPlan& buffer,
                        std::uint64_t elements);

}  // namespace cltune
