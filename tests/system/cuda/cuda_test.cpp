#include <filesystem>

#include "../support.hpp"
#include "support/text.hpp"

namespace cltune::harness {
namespace {

// What only CUDA has. The tests of all else are written once, with TEST_IN_EACH_LANGUAGE.
class Cuda : public Sandbox {
 protected:
  void SetUp() override {
    Sandbox::SetUp();
    for (const char* name : {"fir.cu", "fir.json"})
      std::filesystem::copy(project_file("tests/system/cuda/") + name, path(name));
  }

  std::string counts(const std::string& space = "fir.json", const Words& flags = {}) const {
    const Ran ran = tune(space, flags);
    return ran.out.empty() ? ran.err : ran.json()["counts"].text();
  }

  std::string failure_after(const std::string& file, const std::string& from, const std::string& to) const {
    const std::string before = read(file);
    edit(file, from, to);
    const Ran ran = cltune({"try", "fir.json", "--cache", "warm"});
    write(file, before);
    return ran.code == 0 ? "it passes" : ran.out + ran.err;
  }

  // A space of one kernel `k`, for n = 256 in blocks of 64. `rest` has its buffers, its check and any parameters.
  void write_space(const std::string& kernel, const std::string& arguments, const std::string& rest) const {
    write("k.cu", kernel);
    write(
        "k.json",
        R"({"source": "k.cu", "problem": {"n": 256}, "launch": {"kernel": "k", "global": ["n"], "local": [64], "args": [)" +
            arguments + "]}, " + rest + "}");
  }
};

TEST_IN_CUDA(Cuda, ItsDevicesAreListedBesideTheOthersAndOnlyItsSpacesRunOnThem) {
  const Printed devices = cltune({"devices", "--json"}).json();
  EXPECT_EQ(devices[0]["language"].text(), "opencl");
  EXPECT_EQ(devices.items().back()["id"].text(), "cuda:0");
  EXPECT_TRUE(exited(trial("fir.json", {"--device", "cuda:0"}), 0));
  EXPECT_TRUE(refused(trial("fir.json", {"--device", "cpu"}), 3, "no CUDA device matches 'cpu'"));
}

TEST_IN_CUDA(Cuda, AQueryTakesNoStoredDeviceOfTheOtherLanguage) {
  ASSERT_TRUE(exited(tune("fir.json", {"--budget", "1"}), 0));
  const Ran in_opencl =
      tune(project_file("search_spaces/add.json"), {"--budget", "1", "--set", "n=1000", "--device", "cpu"});
  ASSERT_TRUE(exited(in_opencl, 0));
  for (const std::string& device : {std::string("cpu"), in_opencl.json()["device"].text()})
    EXPECT_TRUE(refused(cltune({"best", "fir", "--device", device}), 3, "matches only a device for OpenCL"));
  EXPECT_EQ(cltune({"best", "fir", "--device", "gpu", "--json"}).json()["match"].text(), "exact");
}

TEST_IN_CUDA(Cuda, ATemplateWithConstantAndDynamicSharedMemoryIsTunedWithColdCachesAndServed) {
  const Ran ran = cltune({"run", "fir.json", "--json", "--builders", "2"});
  EXPECT_EQ(ran.json()["counts"].text(), R"({"ok":2})") << ran.out;
  EXPECT_TRUE(lacks(ran.err, "warning"));
  EXPECT_EQ(cltune({"best", "fir", "--json"}).json()["match"].text(), "exact");

  const Ran launched = execute({CUDA_PROGRAM, "fir.json"});
  ASSERT_TRUE(exited(launched, 0));
  for (const char* line : {"on a stream: 30\n", "on the default stream: 200\n", "from C: 50\n", "exact: 1\n",
                           "'x' is null, or is not memory of this CUDA device", "'y' is not aligned to 32 bytes",
                           "but this launch needs 3,108,000", "the buffer 'weights' is missing", "so call launch()"})
    EXPECT_TRUE(contains(launched.out, line));
}

TEST_IN_CUDA(Cuda, TheHeaderNamesTheInstanceAndTheSharedMemory) {
  change(R"({"parameters": {"TILE": [4], "threads": [32]}, "default": null})", "fir.json");
  ASSERT_TRUE(exited(tune("fir.json"), 0));
  const std::string header = cltune({"export", "fir", "--format", "header", "-o", "-"}).out;
  EXPECT_TRUE(contains(header, R"("filters::fir<4, float>")"));
  EXPECT_TRUE(contains(header, "65535, 65535}"));
}

TEST_IN_CUDA(Cuda, ArgumentsAndSymbolsAreCheckedAgainstTheCompilersTypes) {
  EXPECT_TRUE(contains(failure_after("fir.json", R"({"int": "n"})", R"({"float": "n"})"),
                       "declares 'int n', but args[4] is a value of type float"));
  EXPECT_TRUE(contains(failure_after("fir.json", R"(, {"int": "n"})", ""), "takes 5 arguments, but 'args' lists 4"));
  EXPECT_TRUE(contains(failure_after("fir.json", R"("y": {"type": "float")", R"("y": {"type": "double")"),
                       "give a buffer of type float"));
  EXPECT_TRUE(
      contains(failure_after("fir.cu", "float weights[16]", "double weights[16]"), "has elements of type double"));
  EXPECT_TRUE(
      contains(failure_after("fir.cu", "float weights[16]", "float weights[3]"), "the source's variable has only 12"));
  EXPECT_TRUE(contains(failure_after("fir.json", "filters::fir", "fir"), "is no single __global__ function"));
  EXPECT_TRUE(
      contains(failure_after("fir.cu", "namespace filters {", "int main() { cudaMalloc(); }\nnamespace filters {"),
               "inside #ifndef __CUDACC_RTC__"));
  EXPECT_TRUE(contains(failure_after("fir.cu", "T total = 0", "T total = nought"), "fir.cu(13): error"));
}

TEST_IN_CUDA(Cuda, WhatExceedsTheDeviceIsUnfitAndMuchSharedMemoryIsNot) {
  EXPECT_EQ(failure_after("fir.json", "4 * (threads * TILE + 3)", "device.local_mem_size"), "it passes");
  EXPECT_TRUE(contains(failure_after("fir.json", "4 * (threads * TILE + 3)", "device.local_mem_size + 4"), "unfit"));
  EXPECT_TRUE(contains(failure_after("fir.cu", "void fir", "void __launch_bounds__(16) fir"), "unfit"));
  change(R"({"launch": {"kernel": "filters::fir<1, float>", "groups": [1, 65536], "local": [1, 1], "args": []}})",
         "fir.json");
  EXPECT_TRUE(contains(trial("fir.json").out, "exceed the device's limit of 65,535 in dimension 1"));
}

TEST_F(Cuda, Card) {  // Too many registers, which only a real compiler's output has.
  use_target(Target::card);
  write_space(
      R"(__global__ void k(float* y) {
      float held[200];
      _Pragma("unroll") for (int j = 0; j < 200; ++j) held[j] = ((volatile float*)y)[0];
      float total = 0;
      _Pragma("unroll") for (int j = 0; j < 200; ++j) total += held[j] * held[199 - j] * ((volatile float*)y)[0];
      y[1 + threadIdx.x] = total;
    })",
      R"("y")",
      R"("parameters": {"threads": [1024, 64]}, "buffers": {"y": {"type": "float", "size": 2000, "access": "inout", "fill": 0}})");
  edit("k.json", "[64], \"args", "[\"threads\"], \"args");
  EXPECT_EQ(counts("k.json"), R"({"ok":1,"unfit":1})");
  EXPECT_TRUE(contains(results_by("threads", "k").at("1024")["detail"].text(),
                       "for each of 1024 work-items, exceed the device's 65536 by"));
}

TEST_IN_CUDA(Cuda, ADeviceVariableIsAnOutputAndAConfigurationMayLackASymbol) {
  write_space(
      R"(__device__ int total;
    #if CONSTANT
    __constant__ int step;
    #define STEP step
    #else
    #define STEP 3
    #endif
    __global__ void k() { atomicAdd(&total, STEP + WRONG); })",
      "",
      R"("parameters": {"CONSTANT": [0, 1], "WRONG": [0, 1]}, "check": {"buffer": "total", "expected": "5 + 3 * n"},
    "buffers": {"total": {"type": "int", "size": 1, "access": "inout", "fill": 5, "symbol": true},
                "step": {"type": "int", "size": 1, "access": "in", "fill": 3, "symbol": true}})");
  EXPECT_EQ(counts("k.json"), R"({"ok":2,"wrong_result":2})");
}

TEST_IN_CUDA(Cuda, BehindAShortSymbolItsVariableHoldsWhatTheSourceGaveIt) {
  write_space(R"(__constant__ int real[4] = {1, 1, 1, 1};
    #define w real
    __global__ void k(int* y) { y[blockIdx.x * blockDim.x + threadIdx.x] = w[0] + w[1] + w[2] + w[3]; })",
              R"("y")", R"-("check": {"buffer": "y", "expected": "10 * m + 4 - m"}, "check_at": [{"m": 1}],
    "buffers": {"y": {"type": "int", "size": "n", "access": "out"},
                "w": {"type": "int", "size": "m", "access": "in", "fill": 10, "symbol": true}})-");
  edit("k.json", R"("n": 256)", R"("n": 256, "m": 3)");
  EXPECT_EQ(counts("k.json"), R"({"ok":1})");
  write("k.cu", "namespace a { __constant__ int w[4]; }\n__global__ void k(int* y) { *y = a::w[*y]; }");
  EXPECT_TRUE(contains(trial("k.json").out, "a symbol must be at global scope"));
}

TEST_IN_CUDA(Cuda, NoConfigurationPassesOnWhatAnotherLeftInAVariable) {
  write_space(R"(__global__ void k(int* y, int skips) {
      static int kept[256];
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (!skips) kept[i] = 7;
      y[i] = kept[i];
    })",
              R"("y", {"int": "SKIPS"})", R"("parameters": {"SKIPS": [0, 1]}, "default": {"SKIPS": 0},
    "check": {"buffer": "y", "expected": 7}, "buffers": {"y": {"type": "int", "size": "n", "access": "out"}})");
  EXPECT_EQ(counts("k.json"), R"({"ok":1,"wrong_result":1})");
}

TEST_IN_CUDA(Cuda, AKernelThatDoesNotResetItsCounterLoses) {
  write_space(R"(__device__ int next;
    __global__ void k(int* y) {
      const int i = atomicAdd(&next, 1);
      if (i < 256) y[i] = 7;
      if (RESETS && i == 255) next = 0;
    })",
              R"("y")", R"("parameters": {"RESETS": [0, 1]},
    "check": {"buffer": "y", "expected": 7}, "buffers": {"y": {"type": "int", "size": "n", "access": "out"}})");
  EXPECT_EQ(counts("k.json"), R"({"ok":1,"wrong_result":1})");
}

TEST_IN_CUDA(Cuda, AParameterThatAnIfTestsIsAMacroWhateverATemplateIsCalled) {
  write_space(R"(#ifndef TILE
    #define TILE 1
    #endif
    #ifdef UNUSED
    template <int TILE> void helper() {}
    #endif
    __global__ void k(int* y) { y[blockIdx.x * blockDim.x + threadIdx.x] = TILE; })",
              R"("y")", R"("parameters": {"TILE": [1, 4]}, "check": {"buffer": "y", "expected": 1},
    "buffers": {"y": {"type": "int", "size": "n", "access": "out"}})");
  EXPECT_EQ(counts("k.json"), R"({"ok":1,"wrong_result":1})");
}

// The buffers are large enough to be compared on the device.
TEST_IN_CUDA(Cuda, HalvesAndBfloat16AreComparedOnTheDevice) {
  write_space(
      R"(#include <cuda_bf16.h>
    #include <cuda_fp16.h>
    __global__ void k(const __half* x, __nv_bfloat16* y, __half* z, __nv_bfloat16 gain, int n) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i >= n) return;
      y[i] = __float2bfloat16(__half2float(x[i]) * __bfloat162float(gain) * (WRONG == 1 && i == n - 1 ? 1.1f : 1));
      z[i] = __float2half(__half2float(x[i]) + (WRONG == 2 && i == 9 ? 0.1f : 0));
    })",
      R"("x", "y", "z", {"bfloat16": 3}, {"int": "n"})",
      R"-("parameters": {"WRONG": [0, 1, 2]}, "check": [{"buffer": "y", "expected": "3 * x[i]"}, {"buffer": "z", "expected": "x[i]"}],
    "buffers": {"x": {"type": "half", "size": "n", "access": "in", "fill": "uniform(1, 2)"},
                "y": {"type": "bfloat16", "size": "n", "access": "out"}, "z": {"type": "half", "size": "n", "access": "out"}})-");
  EXPECT_EQ(counts("k.json", {"--set", "n=131073", "--timeout", "60"}), R"({"ok":1,"wrong_result":2})");
}

TEST_IN_CUDA(Cuda, AnImageIsATextureWithItsSamplerOrASurface) {
  write_space(
      R"(__global__ void k(cudaTextureObject_t in, cudaSurfaceObject_t out) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x, x = i % 32, y = i / 32;
      surf2Dwrite(tex2D<float>(in, x + 1.5f, y + 0.5f), out, 4 * x, y);
    })",
      R"("a", {"sampler": {"address": "{address}"}}, "b")",
      R"-("parameters": {"address": ["clamp_to_edge", "clamp"]}, "check": {"buffer": "b", "expected": "a[i + (i % 32 < 31)]"},
    "buffers": {"a": {"type": "float", "image": [32, 8], "access": "in", "fill": "uniform(1, 2)"},
                "b": {"type": "float", "image": [32, 8], "access": "out"}})-");
  EXPECT_EQ(counts("k.json"), R"({"ok":1,"wrong_result":1})");
  EXPECT_EQ(results_by("address", "k").at("clamp_to_edge")["status"].text(), "ok");
}

TEST_IN_CUDA(Cuda, AFillRepeatsAValueOfAnySize) {
  write_space("__global__ void k(double2* y) { y[blockIdx.x * blockDim.x + threadIdx.x].x += 1; }", "",
              R"-("buffers": {"y": {"type": "double2", "size": 300, "access": "out"}},
                 "check": {"buffer": "y", "expected": "0.3 if i % 2 else 0.1 + (i < 512)"})-");
  change(
      R"({"launch": [{"fill": "y", "value": [0.1, 0.3]}, {"kernel": "k", "groups": [4], "local": [64], "args": ["y"]}]})",
      "k.json");
  EXPECT_EQ(counts("k.json"), R"({"ok":1})");
}

TEST_IN_CUDA(Cuda, AStalledBuildIsSurvived) {
  write_space(
      R"(template <int N, long P> struct Slow { static const int v = Slow<N - 1, 2 * P>::v + Slow<N - 1, 2 * P + 1>::v; };
    template <long P> struct Slow<0, P> { static const int v = 0; };
    __global__ void k(int* y) { y[blockIdx.x * blockDim.x + threadIdx.x] = Slow<DEPTH, 1>::v + 1; })",
      R"("y")", R"("parameters": {"DEPTH": [26, 1]}, "buffers": {"y": {"type": "int", "size": "n", "access": "out"}})");
  EXPECT_EQ(counts("k.json", {"--build-timeout", "2"}), R"({"ok":1,"timed_out":1})");
}

TEST_IN_CUDA(Cuda, AT1FileRunsAsItIs) {
  write("t1.json", R"({"ConfigurationSpace": {"TuningParameters": [{"Name": "TILE", "Values": "[1, 2]"}]},
    "KernelSpecification": {"Language": "CUDA", "CompilerOptions": ["-std=c++11", "-O3"], "KernelFile": "fir.cu",
      "KernelName": "filters::fir<TILE, float>", "GlobalSize": {"X": "4 // TILE"}, "LocalSize": {"X": 32}, "SharedMemory": 512,
      "Arguments": [{"Name": "weights", "Type": "float", "MemoryType": "Symbol", "Size": 4, "FillValue": 2},
        {"Name": "x", "Type": "float", "Size": 131, "AccessType": "ReadOnly", "FillValue": 1},
        {"Name": "y", "Type": "float", "Size": 128, "AccessType": "WriteOnly"},
        {"Type": "float", "FillValue": 3}, {"Type": "int32", "FillValue": 128}],
      "ReferenceArguments": [{"TargetName": "y", "FillValue": 24}]}})");
  EXPECT_EQ(counts("t1.json"), R"({"ok":2})");
}

TEST_IN_CUDA(Cuda, InitDraftsASpaceThatPasses) {
  write("blur.cu", R"(__constant__ float weights[2 * 2];
    template <typename T, int WORK>
    __global__ void blur(T* out, const T* in, int width, int height) {
      const int x = blockIdx.x * block_size_x + threadIdx.x, y = blockIdx.y * block_size_y + threadIdx.y;
      if (x < width && y < height) out[y * width + x] = weights[x % 4] * in[y * width + x] * WORK;
    })");
  ASSERT_TRUE(exited(cltune({"init", "blur.cu"}), 0));
  for (const char* part :
       {R"("blur<float, {WORK}>")", R"("local": ["block_size_x", "block_size_y"])", R"("symbol": true)"})
    EXPECT_TRUE(contains(read("blur.json"), part));
  EXPECT_TRUE(exited(trial("blur.json", {"--set", "width=40,height=20"}), 0));
}

TEST_IN_CUDA(Cuda, TheShippedSpacesTuneWithNoWarningAndNoFailure) {
  const std::string budget = target_ == Target::card ? "40" : "2";
  for (const auto& [name, size] : {std::pair("sum_cuda", "n=3083"), std::pair("gemm_cuda", "n=72")}) {
    write("space.json", read_text(project_file("search_spaces/") + name + ".json", 1 << 20));
    edit("space.json", "../kernels", project_file("kernels"));
    if (target_ != Target::card) change(R"({"check_at": null})", "space.json");
    const Ran ran = tune("space.json", {"--set", size, "--budget", budget, "--strategy", "random", "--seed", "4"});
    EXPECT_EQ(ran.json()["counts"].text(), R"({"ok":)" + budget + "}") << ran.out;
    EXPECT_TRUE(lacks(ran.err, "warning"));
  }
}

TEST_IN_CUDA(Cuda, TheSanitizerRefutesARaceAndAReadBesideABuffer) {
  surroundings_.environment.erase("CLTUNE_SANITIZER");
  if (target_ == Target::stand_in)
    surroundings_.environment["CLTUNE_SANITIZER"] = project_file("tests/system/cuda/sanitizer_stand_in.sh");
  const auto check_with = [&](const std::string& fault, const std::string& from, const std::string& to) {
    surroundings_.environment["STAND_IN_FINDS"] = fault;
    return failure_after("fir.cu", from, to);
  };
  EXPECT_TRUE(
      contains(trial("fir.json").json()["race_check"]["detail"].text(), "compute-sanitizer found no data race"));
  change(R"({"parameters": {"TILE": [1], "threads": [64]}})", "fir.json");
  // Neither fault changes the output.
  EXPECT_TRUE(contains(
      check_with("race", "  __syncthreads();",
                 "  __syncthreads(); ((volatile T*)staged)[threadIdx.x] = ((volatile T*)staged)[threadIdx.x];"),
      "compute-sanitizer found a read-write data race in shared memory, at line 1"));
  if (target_ == Target::stand_in) {
    EXPECT_TRUE(contains(check_with("unlisted", "T total = 0", "T total = 0.0"), "found a data race in shared memory"));
  }
  EXPECT_TRUE(contains(check_with("read", "first + k < n + 3 ?", "first + k < n + 4 ?"),
                       "compute-sanitizer found an invalid read in global memory, at line 10 of fir.cu"));
}

TEST_F(Cuda, AMissingDriverOrCompilerSaysHowToGetIt) {
  const Ran without_a_card = tune("fir.json");
  EXPECT_TRUE(refused(without_a_card, 3, "no CUDA device was found: "));
  EXPECT_TRUE(contains(without_a_card.err, "NVIDIA's driver"));
  EXPECT_TRUE(exited(cltune({"check", "fir.json"}), 0));
  use_target(Target::stand_in);
  surroundings_.environment["CLTUNE_NVRTC"] = path("libnvrtc.so");
  EXPECT_TRUE(refused(tune("fir.json"), 3, "Install the CUDA 13 toolkit"));
  EXPECT_TRUE(exited(cltune({"devices"}), 0));
}

TEST_F(Cuda, AMistakeInASpaceIsNamed) {
  EXPECT_TRUE(
      contains(failure_after("fir.json", R"("local": ["threads"],)", ""), "launch: the key 'local' is missing"));
  EXPECT_TRUE(contains(failure_after("fir.json", R"(["x",)", R"(["x", {"local": 4},)"),
                       "args[2]: a CUDA kernel has one piece"));
  EXPECT_TRUE(contains(failure_after("fir.json", R"(["x",)", R"(["x", {"sampler": {}},)"), "it must follow its image"));
  EXPECT_TRUE(
      contains(failure_after("fir.json", R"("source")", R"("language": "opencl", "source")"), "only CUDA has symbols"));
  EXPECT_TRUE(
      contains(failure_after("fir.json", R"("source")", R"("language": "hip", "source")"), "unknown language 'hip'"));
  for (const std::string option : {"--include-path=inc", "-w -include a.h", "--pre-include=a.h"}) {
    EXPECT_TRUE(contains(failure_after("fir.json", R"("source")", R"("options": [")" + option + R"("], "source")"),
                         "would not notice an edit"));
  }
  write("fir.cu", "__constant__ float weight[4];");
  EXPECT_TRUE(refused(cltune({"check", "fir.json"}), 2, "no __constant__ or __device__ variable 'weights'"));
}

}  // namespace
}  // namespace cltune::harness
