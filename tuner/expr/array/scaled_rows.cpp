#include "expr/array/scaled_rows.hpp"

namespace cltune::array_expr {

bool ScaledRows::take(const Term& item) {
  return item.op == Op::multiply && (take(item.operand(0), item.operand(1)) || take(item.operand(1), item.operand(0)));
}

bool ScaledRows::take(const Term& scale, const Term& load) {
  const ArrayView& array = load.array;
  if (load.op != Op::load || (array.type != ScalarType::f32 && array.type != ScalarType::f64)) return false;
  const Lanes<Word> index = frame_.evaluate<Word>(load.operand(0));
  if (index.stride != 1) return false;
  const Lanes<double> factor = frame_.evaluate<double>(scale);
  if (!factor.uniform() || index.base >= array.size || frame_.count() > array.size - index.base) return false;

  if (waiting_ == batch || array.type != type_) flush();
  type_ = array.type;
  scales_[waiting_] = factor.base;
  rows_[waiting_++] = static_cast<const char*>(array.data) + index.base * size_of(type_);
  return true;
}

template <class Stored>
void ScaledRows::add_rows() {
  if (waiting_ == batch) {
    update(sums_, frame_.count(), [scales = scales_, rows = rows_](double sum, std::size_t lane) {
      for (std::size_t k = 0; k < batch; ++k) sum += scales[k] * static_cast<const Stored*>(rows[k])[lane];
      return sum;
    });
    return;
  }
  for (std::size_t k = 0; k < waiting_; ++k) {
    update(sums_, frame_.count(),
           [scale = scales_[k], row = static_cast<const Stored*>(rows_[k])](double sum, std::size_t lane) {
             return sum + scale * row[lane];
           });
  }
}

void ScaledRows::flush() {
  type_ == ScalarType::f32 ? add_rows<float>() : add_rows<double>();
  waiting_ = 0;
}

}  // namespace cltune::array_expr
