#include "arrays/shared_array.hpp"

#include <cstring>

#include "platform/parallel.hpp"

namespace cltune {

std::shared_ptr<SharedArray> shared_copy(ArrayView original) {
  constexpr std::size_t piece_bytes = std::size_t{8} << 20;
  auto copy = std::make_shared<SharedArray>(original.type, original.size);
  parallel_for(copy->bytes(), piece_bytes, [&](std::size_t begin, std::size_t end) {
    std::memcpy(static_cast<char*>(copy->mutable_view().data) + begin, static_cast<const char*>(original.data) + begin,
                end - begin);
  });
  return copy;
}

}  // namespace cltune
