// Uses every function of release 0.1's runtime. `look_up_cpp SPACE N` prints the match, the options and the steps.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <iostream>

#include <cltune/runtime.hpp>

#include "require.hpp"

int main(int argc, char** argv) {
  REQUIRE(argc == 3);
  const cltune::Problem problem{{"n", std::stoll(argv[2])}};
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  REQUIRE(clGetPlatformIDs(1, &platform, nullptr) == CL_SUCCESS);
  REQUIRE(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) == CL_SUCCESS);

  REQUIRE(throws<cltune::DatabaseError>([] { return cltune::Database("absent.db"); }));
  cltune::Database opened;
  cltune::Database results(std::move(opened));
  opened = std::move(results);
  opened.ignore_imports();
  opened.refresh();
  REQUIRE(!opened.best("absent", device));
  REQUIRE(throws<cltune::InputError>([&] { opened.best(argv[1], device, {{"absent", 1}}); }));
  const cltune::Winner winner = opened.best(argv[1], device, problem).value();
  const cltune::Winner by_name = opened.best(argv[1], winner.device(), problem, cltune::CacheMode::cold).value();

  REQUIRE(by_name.match() == cltune::Match::exact && by_name.parameters() == winner.parameters());
  REQUIRE(winner.verified() && winner.time_ms() > 0 && winner.origin().empty());
  REQUIRE(winner.problem() == problem && winner.cache() == cltune::CacheMode::cold);
  for (const auto& [name, value] : winner.parameters()) {
    if (const auto* text = std::get_if<std::string>(&value)) REQUIRE(winner.get<std::string>(name) == *text);
    if (const auto* number = std::get_if<std::int64_t>(&value)) {
      REQUIRE(winner.get<int>(name) == *number && winner.get<double>(name) == static_cast<double>(*number));
    }
  }
  REQUIRE(winner.matches_source(winner.source()));
  REQUIRE(throws<cltune::Error>([&] { winner.matches_files({"absent.cl"}); }));
  REQUIRE(throws<cltune::Error>([&] { winner.buffer_bytes("absent"); }));

  std::cout << cltune::to_string(winner.match()) << '\n' << winner.options() << '\n';
  for (const cltune::Step& step : winner.steps()) {
    REQUIRE(step.local.empty() || step.global[0] % step.local[0] == 0);
    REQUIRE(step.local_bytes.empty() || step.local_bytes.begin()->second > 0);
    std::cout << step.kernel << ' ' << step.global[0] << '\n';
  }
}
