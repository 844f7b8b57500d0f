// An application that launches the space argv[1] on CUDA, and prints what comes of it. It calls the driver through
// the loader, so that the test chooses between the stand-in and NVIDIA's.

#include <dlfcn.h>

#include <cstdio>
#include <string>
#include <vector>

#include <cltune/kernel.hpp>

extern "C" int launch_from_c(const char* space, int n, const void* x, void* y, const void* weights);

namespace {

template <class... Arguments>
void call_cuda(const char* name, Arguments... arguments) {
  auto* function = reinterpret_cast<int (*)(Arguments...)>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), name));
  if (function(arguments...) != 0) throw std::runtime_error(name);
}

float* on_the_card(const std::vector<float>& numbers) {
  float* memory = nullptr;
  call_cuda("cuMemAlloc_v2", &memory, sizeof(float) * numbers.size());
  call_cuda("cuMemcpyAsync", memory, numbers.data(), sizeof(float) * numbers.size(), nullptr);
  call_cuda("cuCtxSynchronize");
  return memory;
}

void show(const char* label, const float* memory) {
  float number = 0;
  call_cuda("cuCtxSynchronize");
  call_cuda("cuMemcpyAsync", &number, memory, sizeof number, nullptr);
  call_cuda("cuCtxSynchronize");
  std::printf("%s: %g\n", label, number);
}

template <class Launch>
void show_refusal(Launch launch) try {
  launch();
} catch (const cltune::InputError& error) {
  std::printf("%s\n", error.what());
}

}  // namespace

int main(int /*argc*/, char** argv) try {
  constexpr int n = 777;
  void* context = nullptr;
  CUstream_st* stream = nullptr;
  call_cuda("cuInit", 0);
  call_cuda("cuDevicePrimaryCtxRetain", &context, 0);
  call_cuda("cuCtxPushCurrent_v2", context);
  call_cuda("cuStreamCreate", &stream, 1);
  std::vector<float> ones(n + 4, 1);
  const float* x = on_the_card(ones);
  float* y = on_the_card(std::vector<float>(n));
  float* other_y = on_the_card(std::vector<float>(n));
  const float* weights = on_the_card({1, 2, 3, 4});
  const float* other_weights = on_the_card({10, 20, 30, 40});

  const cltune::Kernel fir(argv[1]);
  fir.launch(stream, {{"n", n}}, {{"x", x}, {"y", y}, {"weights", weights}, {"gain", 3}});
  fir.launch(nullptr, {{"n", n}}, {{"x", x}, {"y", other_y}, {"weights", other_weights}});
  show("on a stream", y + n - 1);
  show("on the default stream", other_y + n - 1);
  if (launch_from_c(argv[1], n, x, y, weights) != 0) return 1;
  show("from C", y + n - 1);
  std::printf("exact: %d\n", static_cast<int>(fir.winner().match() == cltune::Match::exact));

  show_refusal([&] { fir.launch(stream, {{"n", n}}, {{"x", ones.data()}, {"y", y}, {"weights", weights}}); });
  show_refusal([&] { fir.launch(stream, {{"n", n - 1}}, {{"x", x}, {"y", y + 1}, {"weights", weights}}); });
  show_refusal([&] { fir.launch(stream, {{"n", 1000 * n}}, {{"y", y}, {"x", x}, {"weights", weights}}); });
  show_refusal([&] { fir.launch(stream, {{"n", n}}, {{"x", x}, {"y", y}}); });
  show_refusal([&] { fir.enqueue(nullptr, {}, {}); });
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
