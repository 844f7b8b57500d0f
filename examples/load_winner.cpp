// Loads the winner of search_spaces/sum.json and launches it.
//
//   cltune run search_spaces/sum.json
//   load_winner [N [DATABASE]]

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>

#include <cmath>
#include <iostream>
#include <numeric>
#include <vector>

#include <cltune/runtime.hpp>

namespace {

// The first GPU on any platform, else the first CPU, as cltune itself chooses.
cl::Device pick_device() {
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  for (const cl_device_type type : {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_CPU}) {
    for (const auto& platform : platforms) {
      std::vector<cl::Device> devices;
      platform.getDevices(type, &devices);
      if (!devices.empty()) return devices.front();
    }
  }
  throw std::runtime_error("there is no OpenCL device");
}

double sum_on_device(const cl::Device& device, const cltune::Winner& winner, std::vector<float>& values) {
  const cl::Context context(device);
  const cl::CommandQueue queue(context, device);
  const cl::Program program(context, winner.source());
  program.build(winner.options().c_str());

  std::vector<float> partial(winner.get<std::size_t>("workgroups"));
  const cl::Buffer x(queue, values.begin(), values.end(), /*readOnly=*/true);
  const cl::Buffer sums(context, CL_MEM_WRITE_ONLY, winner.buffer_bytes("partial"));
  const cltune::Step& step = winner.steps().front();
  cl::Kernel kernel(program, step.kernel.c_str());
  kernel.setArg(0, x);
  kernel.setArg(1, sums);
  kernel.setArg(2, cl::Local(step.local_bytes.at(2)));
  kernel.setArg(3, cl_ulong{values.size()});
  queue.enqueueNDRangeKernel(kernel, cl::NullRange, step.global[0], step.local[0]);
  cl::copy(queue, sums, partial.begin(), partial.end());
  return std::accumulate(partial.begin(), partial.end(), 0.0);
}

}  // namespace

int main(int argc, char** argv) try {
  const auto n = static_cast<std::int64_t>(argc > 1 ? std::stod(argv[1]) : 1e7);
  cltune::Database results = argc > 2 ? cltune::Database(argv[2]) : cltune::Database();
  results.ignore_imports();  // Other tuners' results have no source to build.
  const cl::Device device = pick_device();

  const auto winner = results.best("sum", device(), {{"n", n}});
  if (!winner) {
    std::cerr << "sum is not tuned yet: run `cltune run search_spaces/sum.json`\n";
    return 1;
  }
  std::cout << "device  " << device.getInfo<CL_DEVICE_NAME>() << "\nmatch   " << to_string(winner->match())
            << "\nwinner  local_size=" << winner->get<int>("local_size")
            << " pattern=" << winner->get<std::string>("pattern") << " workgroups=" << winner->get<int>("workgroups")
            << '\n';

  std::vector<float> values(static_cast<std::size_t>(n));
  for (std::size_t k = 0; k < values.size(); ++k) values[k] = static_cast<float>(k % 7);
  const double expected = std::accumulate(values.begin(), values.end(), 0.0);
  const double total = sum_on_device(device, *winner, values);
  std::cout << "sum     " << total << ", expected " << expected << '\n';
  return std::abs(total - expected) <= 1e-4 * expected ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
