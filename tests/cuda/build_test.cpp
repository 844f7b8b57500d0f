#include <gtest/gtest.h>

#include <cstdlib>

#include "cuda/described_build.hpp"
#include "cuda/nvrtc.hpp"
#include "platform/files.hpp"

namespace cltune::cuda {
namespace {

// These build machine code for a real card, with the real compiler.
class Building : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!is_file(TEST_NVRTC)) GTEST_SKIP() << "Skipped because NVRTC is not installed";
    setenv("CLTUNE_NVRTC", TEST_NVRTC, 1);
  }

  Binary build(const std::string& source, const BuildOptions& options) {
    products_ = {};
    try {
      return described_build({.driver = "13.0", .limits = {.compute_capability = 80}}, source, options, products_);
    } catch (const Rejected& rejected) {
      throw std::runtime_error(rejected.failure.detail + "\n" + rejected.failure.log);
    }
  }

  BuildProducts products_;
};

TEST_F(Building, DescribesEveryKindOfArgumentAlsoOfAKernelThatIsExternC) {
  const Binary binary = build(R"(
    struct Pair { float a; double b; }; struct Opaque; enum Mode { on }; typedef unsigned char byte;
    extern "C" __global__ void k(const float* __restrict__ a, volatile byte* b, const size_t c, bool d, Pair e, Pair* f,
                                 Opaque* g, Mode h, float3 i, double2 j, void* l) {})",
                              {"-std=c++11 -D T=1 -D N=2", {"k"}});
  EXPECT_TRUE(binary.image.starts_with("\177ELF"));
  std::string told;
  for (const Declaration& one : products_.signatures.at(0).arguments)
    told += one.type + (one.is_read_only ? " const " : " ") + std::to_string(one.bytes) + ", ";
  EXPECT_EQ(told,
            "float* const 4, uchar* 1, ulong 8, uchar 1, struct 16, struct* 16, void* 1, struct 4, struct 12, double2 "
            "16, void* 1, ");
}

TEST_F(Building, FindsTheToolkitsHeadersAndStandsInForTheHosts) {
  const Binary binary = build(R"(
    #include <stdio.h>
    #include <stdint.h>
    #include <float.h>
    #include <cmath>
    #include <type_traits>
    #include <mma.h>
    #include <cub/block/block_reduce.cuh>
    float helper(float x) { return std::sqrt(x) + FLT_EPSILON * M_PI; }
    template <int THREADS> __global__ void k(const half* a, float* c, std::uint32_t n) {
      using namespace nvcuda::wmma;
      static_assert(std::is_same<uint8_t, unsigned char>::value, "");
      fragment<matrix_a, 16, 16, 16, half, row_major> tile;
      load_matrix_sync(tile, a, 16);
      __shared__ typename cub::BlockReduce<float, THREADS>::TempStorage room;
      *c = cub::BlockReduce<float, THREADS>(room).Sum(helper(tile.x[0]));
    })",
                              {"", {"k<64>"}});
  EXPECT_EQ(binary.kernels.at("k<64>").argument_count, 3U);
  EXPECT_EQ(products_.signatures.at(0).arguments.at(0).type, "half*");
}

TEST_F(Building, GivesWhatNvccGivesWithoutAnInclude) {
  for (const std::string head :
       {"", "typedef unsigned long uint64_t; typedef unsigned uint32_t; typedef unsigned uint;",
        "#include <cuda/std/cstdint>\n#include <cuda/std/limits>\n#include <algorithm>"}) {
    build(head + R"(
      constexpr float lowest = -INFINITY, unknown = NAN;
      __global__ void k(float* y, uint n, uint32_t m) { *y = n < INT_MAX ? lowest * M_PI : unknown; })",
          {"-g -gencode arch=compute_80,code=sm_80 -arch=native", {"k"}});
    EXPECT_EQ(products_.log, "");
  }
}

TEST_F(Building, ReportsRegistersAndSpillsAndTooMuchSharedMemory) {
  const std::string source = R"(__global__ void k(volatile float* y) {
      __shared__ float room[WORDS];
      float held[60];
      _Pragma("unroll") for (int j = 0; j < 60; ++j) held[j] = y[j];
      room[threadIdx.x] = 0;
      _Pragma("unroll") for (int j = 0; j < 60; ++j) y[j] = held[59 - j] + room[j];
    })";
  build(source, {"-DWORDS=64", {"k"}});
  EXPECT_GT(products_.reports.at("k").registers, 60);
  EXPECT_EQ(products_.reports.at("k").spill_bytes, 0);
  EXPECT_EQ(products_.log, "");
  build(source, {"-DWORDS=64 -maxrregcount=32 -Xptxas -v", {"k"}});
  EXPECT_EQ(products_.reports.at("k").registers, 32);
  EXPECT_GT(products_.reports.at("k").spill_bytes, 0);
  EXPECT_NE(products_.log.find("Used 32 registers"), std::string::npos);
  EXPECT_THROW(build(source, {"-DWORDS=50000", {"k"}}), std::runtime_error);
  EXPECT_EQ(excess_of_local_memory(products_.log).value_or(std::pair(0, 0)).first, 200'000U) << products_.log;
}

TEST(NvrtcOptions, JoinEachOptionWithItsValueAndLeaveOutThoseForTheHost) {
  EXPECT_EQ(nvrtc_options(R"(-D A=1  -O3 -arch sm_80 -Xptxas -v -Xcompiler -Wall "-DB=unsigned int" -DC=\"x\")"),
            (std::vector<std::string>{"-DA=1", "-arch=sm_80", "-Xptxas=-v", "-DB=unsigned int", "-DC=\"x\""}));
}

}  // namespace
}  // namespace cltune::cuda
