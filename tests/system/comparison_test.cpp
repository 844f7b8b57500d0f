#include <cmath>
#include <cstring>
#include <limits>
#include <memory>

#include "opencl/discovery.hpp"
#include "runners/job_factory.hpp"
#include "support.hpp"
#include "support/random.hpp"
#include "support/text.hpp"
#include "worker/measurer.hpp"

namespace cltune::harness {
namespace {

using Array = std::shared_ptr<SharedArray>;

// Above the size from which the device compares, and no multiple of the 16 bytes that it reads at a time.
constexpr std::size_t array_bytes = (256 << 10) + 8;

constexpr const char* source = R"(
  kernel void pass_on(global uchar* x, global uchar* y, long spoiled) {
    const long k = get_global_id(0);
    y[k] = x[k];
    if (k == spoiled) x[k] ^= 1;
  })";

void set(SharedArray& array, std::size_t index, double number) {
  visit_type(array.view().type,
             [&]<class T>(T) { static_cast<T*>(array.mutable_view().data)[index] = narrowed<T>(number); });
}

Array pattern(ScalarType type) {
  auto array = std::make_shared<SharedArray>(type, array_bytes / size_of(type));
  for (std::size_t k = 0; k < array->view().size; ++k) set(*array, k, static_cast<double>(k % 100));
  return array;
}

Array copy_of(const SharedArray& array) {
  auto copy = std::make_shared<SharedArray>(array.view().type, array.view().size);
  std::memcpy(copy->mutable_view().data, array.view().data, array.bytes());
  return copy;
}

// Two executors on PoCL, of which one compares on the device.
class Comparison : public Sandbox {
 protected:
  void SetUp() override {
    Sandbox::SetUp();
    enter();
    const auto open = [](bool on_device) {
      const DeviceSettings settings{.cache = CacheMode::warm, .compare_on_device = on_device};
      return std::make_unique<Measurer>(open_device({}), settings, [](Activity) {});
    };
    host_ = open(false);
    device_ = open(true);
  }

  // The status of a kernel that outputs `actual` and flips a bit in its input's byte `spoiled`. Both must agree on it.
  Status verdict(const Array& actual, const Array& expected, Tolerance tolerance, std::int64_t spoiled = -1) {
    const ElementType type{actual->view().type};
    const ValueArgument byte{{ScalarType::i64}, {reinterpret_cast<const char*>(&spoiled), sizeof spoiled}};
    Job job{.source = source, .best_ms = 1e-9};
    job.plan.buffers = {{"x", type, actual->view().size, Access::in}, {"y", type, actual->view().size, Access::out}};
    job.plan.chunks.emplace_back().steps = {
        {"pass_on", {array_bytes}, {8}, {BufferArgument{0}, BufferArgument{1}, byte}}};
    job.plan.checks = {{1, std::nullopt, {tolerance}}};
    return verdict(job, {{actual, nullptr}, {expected}});
  }

  Status verdict(const std::string& space_file) {
    const Space space = load_space(path(space_file));
    JobFactory factory(space, open_device({})->info(), {}, std::chrono::seconds(10), {}, {});
    JobFactory::Planned planned = factory.plan(space, {}, {});
    const auto [job, data] = factory.job_for(Task::screen, planned, 1e-9);
    return verdict(job, data);
  }

  Status verdict(const Job& job, const JobData& data) {
    const Outcome by_host = host_->run(job, data);
    const Outcome by_device = device_->run(job, data);
    const auto detail = [](const Outcome& outcome) { return outcome.failure() ? outcome.failure()->detail : ""; };
    EXPECT_EQ(detail(by_device), detail(by_host));
    return by_device.status();
  }

  // The same, for arrays that differ in one place.
  Status verdict(const SharedArray& base, std::size_t index, double actual, double expected, Tolerance tolerance) {
    const Array got = copy_of(base);
    const Array wanted = copy_of(base);
    set(*got, index, actual);
    set(*wanted, index, expected);
    return verdict(got, wanted, tolerance);
  }

 private:
  std::unique_ptr<Measurer> host_;
  std::unique_ptr<Measurer> device_;
};

// --gtest_random_seed=N gives other cases.
TEST_F(Comparison, AgreesWithNumPyOnAllTypesLayoutsAndSpecialValues) {
  const Ran made = execute({python_with("numpy"), project_file("tests/system/verifier_cases.py"),
                            std::to_string(GTEST_FLAG_GET(random_seed)), "528"});
  ASSERT_TRUE(exited(made, 0));
  ASSERT_GT(occurrences(made.out, " ok"), 100U);
  ASSERT_GT(occurrences(made.out, " wrong"), 100U);
  for (const std::string& line : split(trim(made.out), '\n')) {
    const std::string file = line.substr(0, line.find(' '));
    EXPECT_EQ(keyword(verdict(file)), line.ends_with("ok") ? "ok" : "wrong_result") << file << ": " << read(file);
  }
}

TEST_F(Comparison, OneWrongScalarOfAnyTypeIsFoundAnywhere) {
  for (int kind = 0; kind <= static_cast<int>(ScalarType::f64); ++kind) {
    const auto type = static_cast<ScalarType>(kind);
    SCOPED_TRACE(name_of(type));
    const Array base = pattern(type);
    EXPECT_EQ(verdict(base, base, default_tolerance(type)), Status::ok);
    for (const std::size_t index : {std::size_t{0}, base->view().size / 3, base->view().size - 1}) {
      EXPECT_EQ(verdict(*base, index, 101, 100, default_tolerance(type)), Status::wrong_result) << index;
    }
    EXPECT_EQ(verdict(*base, 7, 101, 100, {.atol = 1}), Status::ok);
  }
}

TEST_F(Comparison, TheDeviceAgreesWithTheHostAtTheTolerancesEdge) {
  Random random(1);
  for (const auto type : {ScalarType::f16, ScalarType::f32, ScalarType::f64}) {
    const Array base = pattern(type);
    for (int round = 0; round < 60; ++round) {
      // Both numbers are exact in every type, and the tolerance is their distance give or take a hair.
      const int exponent = static_cast<int>(random.below(type == ScalarType::f16 ? 14 : 130));
      const double unit = std::ldexp(round % 2 == 0 ? 1 : -1, -exponent);
      const double expected = unit * static_cast<double>(512 + random.below(512));
      const double actual = expected + unit * static_cast<double>(1 + random.below(8));
      const bool inside = random.below(2) == 0;
      const double hair = std::pow(10, -2 - static_cast<double>(random.below(10)));
      const double allowed = std::fabs(actual - expected) * (inside ? 1 + hair : 1 - hair);
      const double share = static_cast<double>(random.below(3)) / 2;
      const Tolerance tolerance{share * allowed / std::fabs(expected), (1 - share) * allowed};
      EXPECT_EQ(verdict(*base, random.below(base->view().size), actual, expected, tolerance),
                inside ? Status::ok : Status::wrong_result)
          << name_of(type) << ", round " << round;
    }
  }
}

TEST_F(Comparison, NanAndInfinityPassOnlyAgainstThemselves) {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const std::vector<double> numbers{1, nan, infinity, -infinity};
  for (const auto type : {ScalarType::f16, ScalarType::f32, ScalarType::f64}) {
    const Array base = pattern(type);
    for (const double& actual : numbers) {
      for (const double& expected : numbers) {
        EXPECT_EQ(verdict(*base, 4321, actual, expected, {0.5, 1e30}),
                  &actual == &expected ? Status::ok : Status::wrong_result)
            << name_of(type) << ": " << actual << " against " << expected;
      }
    }
    EXPECT_EQ(verdict(*base, 4321, -0.0, 0.0, {}), Status::ok);
  }
}

TEST_F(Comparison, ATinyToleranceIsNotRoundedUp) {
  EXPECT_EQ(verdict(*pattern(ScalarType::f64), 9, 1.2e-45, 0, {.atol = 1e-45}), Status::wrong_result);
}

TEST_F(Comparison, OneChangedBitOfAnInputIsFoundAnywhereAndThenMended) {
  const Array base = pattern(ScalarType::f32);
  for (const std::size_t byte :
       {std::size_t{0}, array_bytes / 2 + 3, array_bytes - 9, array_bytes - 8, array_bytes - 1}) {
    EXPECT_EQ(verdict(base, base, {}, static_cast<std::int64_t>(byte)), Status::input_modified) << byte;
    EXPECT_EQ(verdict(base, base, {}), Status::ok) << byte;
  }
}

}  // namespace
}  // namespace cltune::harness
