#include "cuda/standard_headers.hpp"

#include <fmt/core.h>

#include "support/text.hpp"

namespace cltune::cuda {
namespace {

// The types are those of CUDA's own C++ library, which declares them again.
constexpr const char* integers = R"(
typedef signed char int8_t; typedef short int16_t; typedef int int32_t; typedef long long int64_t;
typedef unsigned char uint8_t; typedef unsigned short uint16_t; typedef unsigned uint32_t;
typedef unsigned long long uint64_t; typedef int64_t intptr_t; typedef uint64_t uintptr_t;
#define INT32_C(number) number
#define UINT32_C(number) number##U
#define INT64_C(number) number##LL
#define UINT64_C(number) number##ULL
namespace std {
using ::int8_t; using ::int16_t; using ::int32_t; using ::int64_t; using ::intptr_t;
using ::uint8_t; using ::uint16_t; using ::uint32_t; using ::uint64_t; using ::uintptr_t;
}
)";

constexpr const char* extremes = R"(
namespace std {
template <class _T> constexpr const _T& min(const _T& _a, const _T& _b) { return _b < _a ? _b : _a; }
template <class _T> constexpr const _T& max(const _T& _a, const _T& _b) { return _a < _b ? _b : _a; }
}
)";

constexpr const char* integer_limits =
    "INT8_MIN=(-128) INT8_MAX=127 UINT8_MAX=255 INT16_MIN=(-32768) INT16_MAX=32767 UINT16_MAX=65535 "
    "INT32_MIN=(-2147483647-1) INT32_MAX=2147483647 UINT32_MAX=4294967295U INT64_MIN=(-9223372036854775807LL-1) "
    "INT64_MAX=9223372036854775807LL UINT64_MAX=18446744073709551615ULL SIZE_MAX=18446744073709551615UL CHAR_BIT=8 "
    "CHAR_MIN=(-128) CHAR_MAX=127 "
    "SCHAR_MIN=(-128) SCHAR_MAX=127 UCHAR_MAX=255 SHRT_MIN=(-32768) SHRT_MAX=32767 USHRT_MAX=65535 "
    "INT_MIN=(-2147483647-1) INT_MAX=2147483647 UINT_MAX=4294967295U LONG_MIN=(-9223372036854775807L-1) "
    "LONG_MAX=9223372036854775807L ULONG_MAX=18446744073709551615UL LLONG_MIN=(-9223372036854775807LL-1) "
    "LLONG_MAX=9223372036854775807LL ULLONG_MAX=18446744073709551615ULL";

constexpr const char* float_limits =
    "FLT_MIN=1.17549435e-38F FLT_MAX=3.40282347e38F FLT_EPSILON=1.19209290e-7F FLT_MANT_DIG=24 "
    "DBL_MIN=2.2250738585072014e-308 DBL_MAX=1.7976931348623157e308 DBL_EPSILON=2.2204460492503131e-16 DBL_MANT_DIG=53";

constexpr const char* constants =
    "INFINITY=__INFINITY__ HUGE_VALF=INFINITY HUGE_VAL=((double)INFINITY) NAN=__NAN__ "
    "M_PI=3.14159265358979323846 M_PI_2=1.57079632679489661923 M_PI_4=0.78539816339744830962 "
    "M_1_PI=0.31830988618379067154 M_2_PI=0.63661977236758134308 M_2_SQRTPI=1.12837916709551257390 "
    "M_E=2.7182818284590452354 M_LOG2E=1.4426950408889634074 M_LOG10E=0.43429448190325182765 "
    "M_LN2=0.69314718055994530942 M_LN10=2.30258509299404568402 M_SQRT2=1.41421356237309504880 "
    "M_SQRT1_2=0.70710678118654752440";

constexpr const char* functions =
    "abs fabs fmin fmax fma fmod sqrt cbrt hypot pow exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan "
    "atan2 "
    "sinh cosh tanh erf erfc floor ceil round trunc rint copysign isnan isinf isfinite";

// The rest of CUB launches kernels from the host.
constexpr const char* device_side_of_cub =
    "block/block_adjacent_difference block/block_discontinuity block/block_exchange block/block_histogram "
    "block/block_load block/block_merge_sort block/block_radix_sort block/block_reduce block/block_scan "
    "block/block_shuffle block/block_store warp/warp_exchange warp/warp_load warp/warp_merge_sort warp/warp_reduce "
    "warp/warp_scan warp/warp_store thread/thread_operators";

std::string for_each_word(const char* words, fmt::format_string<const std::string&> pattern) {
  std::string text;
  for (const std::string& word : split(words, ' ')) text += fmt::format(pattern, word);
  return text;
}

std::string as_macros(const char* definitions) {
  std::string text;
  for (const std::string& definition : split(definitions, ' ')) {
    const std::vector<std::string> sides = split(definition, '=');
    text += fmt::format("#ifndef {0}\n#define {0} {1}\n#endif\n", sides.front(), sides.back());
  }
  return text;
}

StandardHeaders make_standard_headers() {
  StandardHeaders headers;
  const auto add = [&](const char* names, const std::string& text) {
    for (const std::string& name : split(names, ' ')) {
      headers.names.push_back(name);
      headers.texts.push_back("#pragma once\n" + text);
    }
  };
  add("stdlib.h cstdlib", as_macros("RAND_MAX=2147483647"));
  add("algorithm", extremes);
  add("stdio.h cstdio string.h cstring assert.h cassert stdbool.h hip/hip_runtime.h", "");
  add("stddef.h cstddef", "typedef long ptrdiff_t;\nnamespace std { using ::size_t; using ::ptrdiff_t; }\n");
  add("stdint.h cstdint inttypes.h", integers + as_macros(integer_limits));
  add("limits.h climits", as_macros(integer_limits));
  add("float.h cfloat", as_macros(float_limits));
  add("math.h cmath", as_macros(constants) + "namespace std {" + for_each_word(functions, " using ::{};") + " }\n");
  for (const char* name : {"type_traits", "limits", "utility", "array", "complex", "tuple"})
    add(name, fmt::format("#include <cuda/std/{}>\nnamespace std {{ using namespace cuda::std; }}\n", name));
  add("cub/cub.cuh", for_each_word(device_side_of_cub, "#include <cub/{}.cuh>\n"));
  return headers;
}

}  // namespace

std::string implicit_headers(const std::string& source) {
  // CUDA's own C++ library defines the same macros in other words, which gives warning 47.
  const bool has_own_integers = source.find("int64_t;") != std::string::npos;
  return fmt::format(
      "#pragma nv_diag_suppress 47\n#include <math.h>\n#include <limits.h>\ntypedef unsigned uint; typedef unsigned "
      "short ushort;\n{}",
      has_own_integers ? "" : "#include <stdint.h>\n");
}

const StandardHeaders& standard_headers() {
  static const StandardHeaders headers = make_standard_headers();
  return headers;
}

}  // namespace cltune::cuda
