#include "in_cuda.hpp"

#include <regex>
#include <vector>

namespace cltune::harness {
namespace {

constexpr const char* opencl_words = R"(#include <math.h>
typedef unsigned char uchar; typedef unsigned uint; typedef unsigned long ulong;
#define get_local_id(axis) threadIdx.x
#define get_global_id(axis) ((size_t)blockIdx.x * blockDim.x + threadIdx.x)
#define get_global_size(axis) ((size_t)gridDim.x * blockDim.x)
#define barrier(fence) __syncthreads()
#define atomic_add atomicAdd
#define atomic_or atomicOr
#define atomic_inc(word) atomicAdd(word, 1)
#define clz __clz
#line 1
)";

std::string replaced(std::string text, const std::vector<std::pair<const char*, const char*>>& rules) {
  for (const auto& [from, to] : rules) text = std::regex_replace(text, std::regex(from), to);
  return text;
}

}  // namespace

std::string in_cuda(const std::string& name, const std::string& text) {
  if (name.ends_with(".cl") && !text.starts_with(opencl_words)) {
    return opencl_words + replaced(text, {{R"(\bkernel void)", "__global__ void"},
                                          {R"(\bglobal )", ""},
                                          {R"(, local (\w+)\* (\w+)\) \{)", ") { extern __shared__ $1 $2[];"},
                                          {R"(\blocal (\w+ \w+\[))", "__shared__ $1"}});
  }
  if (!name.ends_with(".json")) return text;
  std::string with_blocks = replaced(text, {{R"(("global":\s*\[[^\]]*\],)(\s*"args"))", R"($1 "local": [1],$2)"}});
  if (text.find(R"("language")") != std::string::npos || text.find(".cl\"") == std::string::npos) return with_blocks;
  return replaced(with_blocks, {{R"(^\s*\{)", R"({"language": "cuda",)"}});
}

}  // namespace cltune::harness
