// Times Kernel's enqueue at sizes that it has never seen, in CPU time of the calling thread, on synthetic databases.
// Usage: bench_new_sizes [PART]. With PART, only the cases whose names hold it are run.

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ctime>

#include "api/runtime/kernel_state.hpp"
#include "db/writer.hpp"
#include "opencl/handles.hpp"
#include "opencl/query.hpp"
#include "platform/files.hpp"

namespace cltune {
namespace {

constexpr int rounds = 101;
constexpr int launches = 50;
constexpr std::size_t finalists = 8;

// The kernel does nothing and no parameter is a macro, so that the driver neither builds nor works much meanwhile.
constexpr const char* source = "kernel void scale(global float* x, global float* y, ulong n) {}";
constexpr const char* definition = R"json({{
  "source": "scale.cl",
  "problem": {},
  "parameters": {{"local_size": [32, 64, 128, 256], "width": [1, 2, 4, 8, 16], "work": "range(1, 16)"}},
  "constraints": ["4 * local_size * width <= device.local_mem_size"],
  {}
  "buffers": {{"x": {{"type": "float", "size": "n", "access": "in", "fill": "uniform(0, 1)"}},
              "y": {{"type": "float", "size": "n", "access": "out"}}}},
  "launch": {{"kernel": "scale", {}, "args": ["x", "y", {{"ulong": "n"}}]}},
  "check": [{{"buffer": "y", "expected": "2 * x[i]"}}]
}})json";

struct Case {
  int dimensions, tunings, configurations;
  bool has_default = true;

  std::string name() const {
    return fmt::format("{} sizes, {} tunings of {}{}", dimensions, tunings, configurations,
                       has_default ? "" : ", no default");
  }

  std::string space() const {
    const char* given = has_default ? R"("default": {"local_size": 64, "width": 1, "work": 1},)" : "";
    if (dimensions == 1)
      return fmt::format(definition, R"({"n": 1000})", given,
                         R"j("global": ["ceil_div(n, width * work)"], "local": ["local_size"])j");
    return fmt::format(definition, R"({"k": 64, "m": 64, "n": 1000})", given,
                       R"j("global": ["ceil_div(n, width)", "ceil_div(m, work)"], "local": ["local_size", 1])j");
  }

  Problem tuned(int index) const {
    const auto size = [](double least, double factor, int step) {
      return std::llround(least * std::pow(factor, step));
    };
    if (dimensions == 1) return {{"n", size(20'000, 1.15, index)}};
    return {{"k", size(32, 2, index % 2)}, {"m", size(32, 2, index / 2 % 3)}, {"n", size(20'000, 2, index / 6)}};
  }
};

// A time is the configuration's own, give or take 30% that depend on the tuning, so that sizes disagree about the best.
void store_tuning(db::Connection& connection, const Space& space, const DeviceInfo& device, const Case& one,
                  int index) {
  db::RunWriter run(connection, space, {.device = device, .problem = one.tuned(index)});
  std::vector<db::NewResult> results;
  for (int k = 0; k < one.configurations; ++k) {
    const double time_ms = (1 + k * 7919 % 1009 / 250.0) * (1 + (k + 17) * (index + 31) * 613 % 997 / 3300.0);
    results.push_back({.parameters = {{"local_size", 32 << k % 4}, {"width", 1 << k / 4 % 5}, {"work", 1 + k / 20}},
                       .samples_ms = {time_ms},
                       .time_ms = time_ms,
                       .passed_check_at = true});
  }
  run.record(results);
  std::ranges::sort(results, {}, &db::NewResult::time_ms);
  results.resize(std::min(results.size(), finalists));
  Problem awkward = one.tuned(index);
  for (auto& size : awkward) size.second = (size.second - 2) | 1;
  std::vector<db::FinalistSamples> finals;
  for (const auto& result : results) {
    finals.push_back({result.parameters, result.samples_ms, {}, {result.time_ms, result.time_ms, result.time_ms, 1}});
    run.record_size_trials({{result.parameters, {awkward}}});
  }
  run.record_finals(finals);
  run.end(false);
}

double thread_microseconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return 1e6 * static_cast<double>(now.tv_sec) + 1e-3 * static_cast<double>(now.tv_nsec);
}

// Each call is within a fifth of a tuned problem, so that none is a miss for a caller that declines misses.
double time_calls(KernelState& kernel, const cl::Context& context, const Case& one, bool declines_a_miss) {
  const cl::CommandQueue queue(context);
  const cl::Buffer x(context, CL_MEM_READ_WRITE, 8 << 20);
  const cl::Buffer y(context, CL_MEM_READ_WRITE, 8 << 20);
  const std::vector<KernelArgument> arguments{{"x", x()}, {"y", y()}};
  std::vector<double> times;
  for (int round = 0; round < rounds; ++round) {
    std::vector<Problem> problems;
    std::vector<std::vector<NamedSize>> calls(launches);
    problems.reserve(launches);
    for (int k = 0; k < launches; ++k) {
      for (auto& [name, size] : problems.emplace_back(one.tuned(k * 7 % std::max(one.tunings, 1))))
        calls[k].emplace_back(name, size + 1 + (name == "n" ? round * launches + k : (round + k) % 5));
    }
    // The queue is held back meanwhile, so that a CPU device's threads do not compete with this one.
    cl::UserEvent go(context);
    const std::vector<cl::Event> gate{go};
    queue.enqueueBarrierWithWaitList(&gate);
    const double began = thread_microseconds();
    for (const auto& sizes : calls) {
      if (!kernel.enqueue({sizes, nullptr, declines_a_miss}, {from_application(queue()), arguments}))
        throw Error("a call was a miss");
    }
    times.push_back((thread_microseconds() - began) / launches);
    go.setStatus(CL_COMPLETE);
    queue.finish();
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

void time_case(const cl::Context& context, const cl::Device& device, const Case& one) {
  const TemporaryFolder folder;
  const Space space = load_space("scale", one.space(), {{{"scale.cl", source}}});
  const auto tuned_on = [&](const std::string& name) {
    DeviceInfo info = query_device(device());
    info.name += name;
    std::string file = path_from(folder.path(), "results" + name);
    for (int index = 0; index < one.tunings; ++index) {
      db::Connection connection(file, db::Connection::Mode::write);
      connection.run_script("PRAGMA synchronous = OFF");
      db::migrate(connection);
      store_tuning(connection, space, info, one, index);
    }
    return file;
  };
  const std::string file = tuned_on("");
  const auto print_time = [&](KernelOptions::Data options, bool declines_a_miss) {
    options.program = space;
    KernelState kernel("scale", {Language::opencl, context(), device()}, options);
    fmt::print("{:>10.1f}", time_calls(kernel, context, one, declines_a_miss));
  };
  print_time({.database = file}, false);
  if (one.tunings == 0) return;
  print_time({.database = path_from(folder.path(), "absent.db"), .shipped = {file}}, false);
  print_time({.database = file, .reach = {2.0 / 3, 1.5}}, true);
  print_time({.database = tuned_on(" II")}, false);
}

}  // namespace
}  // namespace cltune

int main(int argc, char** argv) {
  try {
    const cl::Device device = cl::Device::getDefault();
    const cl::Context context(device);
    fmt::print("{:<40}{:>10}{:>10}{:>10}{:>10}\n", "microseconds a call", "own", "shipped", "declining", "borrowed");
    for (const int dimensions : {1, 3}) {
      for (const cltune::Case one :
           {cltune::Case{dimensions, 0, 0}, {dimensions, 0, 0, false}, {dimensions, 1, 4}, {dimensions, 30, 300}}) {
        if (argc > 1 && one.name().find(argv[1]) == std::string::npos) continue;
        fmt::print("{:<40}", one.name());
        cltune::time_case(context, device, one);
        fmt::print("\n");
      }
    }
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "error: {}\n", error.what());
    return 1;
  }
}
