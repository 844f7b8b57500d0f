// An application of three kernels: it takes a signal's slope, and scales that to the length 10. Its spaces and sources
// are compiled in. A first start tunes for the device, and later starts use the results.
//   slopes [N [background]]

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>

#include <cmath>
#include <iostream>
#include <numeric>

#include <cltune/kernel.hpp>

#include "slope_files.h"

namespace {

void describe(const char* name, const cltune::Winner& winner) {
  std::cout << name << ": " << cltune::to_string(winner.match())
            << (winner.finished() ? ", finished\n" : ", unfinished\n");
}

void run(std::size_t n, cltune::OnMiss on_miss) {
  const cl::Context context(CL_DEVICE_TYPE_DEFAULT);
  const cl::Device device = context.getInfo<CL_CONTEXT_DEVICES>().front();
  const cl::CommandQueue queue(context, device);
  std::vector<float> samples(n);
  for (std::size_t k = 0; k < n; ++k) samples[k] = static_cast<float>(k * k % 7);
  const cl::Buffer x(queue, samples.begin(), samples.end(), /*readOnly=*/true);
  const cl::Buffer y(context, CL_MEM_READ_WRITE, n * sizeof(float));
  const cl::Buffer total(context, CL_MEM_READ_WRITE, sizeof(float));

  const auto options = cltune::KernelOptions().files(slope_files).on_miss(on_miss);
  const cltune::Kernel slope("slope.json", context(), device(), options);
  const cltune::Kernel squares("squares.json", context(), device(), options);
  const cltune::Kernel rescale("rescale.json", context(), device(), options);
  slope.enqueue(queue(), {{"n", n}}, {{"x", x()}, {"y", y()}});
  squares.enqueue(queue(), {{"n", n}}, {{"x", y()}, {"total", total()}});
  rescale.enqueue(queue(), {{"n", n}}, {{"y", y()}, {"total", total()}, {"length", 10}});

  cl::copy(queue, y, samples.begin(), samples.end());
  std::cout.precision(3);
  std::cout << "length: " << std::sqrt(std::inner_product(samples.begin(), samples.end(), samples.begin(), 0.0))
            << '\n';
  describe("slope", slope.winner({{"n", n}}));
  describe("squares", squares.winner({{"n", n}}));
  describe("rescale", rescale.winner({{"n", n}}));
}

}  // namespace

int main(int argc, char** argv) {
  try {
    run(argc > 1 ? std::stoul(argv[1]) : 1000000, argc > 2 ? cltune::OnMiss::tune_in_background : cltune::OnMiss::tune);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
