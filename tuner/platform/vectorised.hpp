#pragma once

namespace cltune {

#ifdef __x86_64__
template <auto loop, class... Arguments>
[[gnu::target("avx2"), gnu::flatten]] auto run_with_avx2(Arguments... arguments) {
  return loop(arguments...);
}
#endif

/// Calls `loop`, compiled for AVX2 if the processor has it. The attribute target_clones would say this in one word, but
/// on templates it crashes GCC 14, and Clang refuses it.
template <auto loop, class... Arguments>
auto vectorised(Arguments... arguments) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return run_with_avx2<loop>(arguments...);
#endif
  return loop(arguments...);
}

}  // namespace cltune
