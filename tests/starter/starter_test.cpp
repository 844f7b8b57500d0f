#include "starter/starter.hpp"

#include "space/constraints/enumeration.hpp"
#include "space/lint.hpp"
#include "space/plan/planner.hpp"
#include "support/text.hpp"
#include "tests/fixtures.hpp"

namespace cltune::test {
namespace {

class StarterSpace : public ::testing::Test {
 protected:
  Starter draft(const std::string& source, const std::string& kernel = "") const {
    return write_starter(folder_.write("k.cl", source), "k.cl", kernel);
  }

  // Loads the starter, and plans its default. Its missing check must be all that is wrong with it.
  LaunchPlan plan(const std::string& source, const std::string& kernel = "") const {
    const Space space = load_space(folder_.write("k.json", draft(source, kernel).text));
    EXPECT_EQ(warnings_about(space).size(), 1U) << join(warnings_about(space), "\n");
    Scope scope(space, space.problem, gpu());
    const Domain domain(scope);
    scope.bind(baseline_of(domain, Enumeration(domain)));
    LaunchPlan planned = make_plan(scope);
    EXPECT_EQ(why_unfit(planned, gpu().limits).value_or(""), "");
    return planned;
  }

  StepPlan step(const std::string& source) const { return plan(source).chunks.at(0).steps.at(0); }

  std::string buffers(const std::string& source) const {
    Strings described;
    for (const auto& buffer : plan(source).buffers) {
      described.push_back(keyword(buffer.access) + " " + name_of(buffer.type) + " " + buffer.name);
    }
    return join(described, ", ");
  }

  std::string access(const std::string& body) const {
    return keyword(plan("kernel void k(global float* y) { int i = 0; " + body + " }").buffers.at(0).access);
  }

  Folder folder_;
};

constexpr const char* saxpy = R"(
  __kernel void saxpy(const unsigned int n, float alpha, __global const float* restrict x, __global float* y,
                      __local float4* tile) {
    size_t i = get_global_id(0);
    if (i < n) y[i] += alpha * x[i];
  })";

TEST_F(StarterSpace, PassesEveryArgumentInItsKind) {
  EXPECT_EQ(buffers(saxpy), "in float x, inout float y");
  const StepPlan planned = step(saxpy);
  EXPECT_EQ(planned.kernel, "saxpy");
  ASSERT_EQ(planned.arguments.size(), 5U);
  EXPECT_EQ(name_of(std::get<ValueArgument>(planned.arguments[0]).type), "uint");
  EXPECT_EQ(name_of(std::get<ValueArgument>(planned.arguments[1]).type), "float");
  EXPECT_EQ(std::get<BufferArgument>(planned.arguments[3]).buffer, 1U);
  EXPECT_EQ(std::get<LocalArgument>(planned.arguments[4]).bytes, 16 * planned.local.at(0));
}

TEST_F(StarterSpace, AsksForACheckOfEachOutput) {
  const std::string advice = join(draft(saxpy).advice, "\n");
  EXPECT_TRUE(holds(advice, R"({"buffer": "y", "expected")"));
  EXPECT_FALSE(holds(advice, R"("buffer": "x")"));
}

TEST_F(StarterSpace, TellsReadingFromWriting) {
  EXPECT_EQ(access("y[get_global_id(0)] = 1;"), "out");
  EXPECT_EQ(access("vstore4(v, i, y);"), "out");
  EXPECT_EQ(access("if (y[i] == 1 || y[i] <= 2) i = y[0] * 2;"), "in");
  for (const char* body : {"y[i] = y[i] + 1;", "y[i]++;", "++y[i];", "vstore4(vload4(i, y), i, y);", "f(&y[i]);"}) {
    EXPECT_EQ(access(body), "inout") << body;
  }
}

TEST_F(StarterSpace, SeesEveryKindOfAssignment) {
  for (const char* body : {"y[i] *= 2;", "y[i]/=2;", "y[i]-=-1;", "y[i] <<= 1;"}) {
    EXPECT_EQ(access(body), "inout") << body;
  }
  EXPECT_EQ(access("y[i]=-1;"), "out");
}

TEST_F(StarterSpace, FollowsTypedefsAndMacros) {
  EXPECT_EQ(buffers("typedef unsigned char byte;\n#define real double\n"
                    "kernel void k(constant byte* a, global real* b) { b[0] = a[0]; }"),
            "in uchar a, out double b");
}

TEST_F(StarterSpace, MakesParametersOfTheMacrosThatTheSourceLeavesOpen) {
  EXPECT_EQ(plan("#define FIXED 3\n#ifndef UNROLL\n#define UNROLL 4\n#endif\nenum { RED };\n"
                 "kernel void k(global T* y, const int N) {\n"
                 "  barrier(CLK_LOCAL_MEM_FENCE); y[N] = FIXED * UNROLL * TILE * RED * FLT_MAX * INT_MAX; }")
                .options,
            "-D T=float -D TILE=1 -D UNROLL=4");
}

TEST_F(StarterSpace, HasAsManyDimensionsAsTheKernelAsksFor) {
  const auto global = [&](const std::string& axis) {
    return format_sizes(
        step("kernel void k(int w, int h, global int* y) { y[get_global_id(" + axis + ")] = 0; }").global);
  };
  EXPECT_EQ(global("0"), "1048576");
  EXPECT_EQ(global("1"), "512 x 512");
  EXPECT_EQ(global("2"), "64 x 64 x 64");
}

TEST_F(StarterSpace, KeepsARequiredLocalSizeHoweverItIsWritten) {
  const auto local = [&](const std::string& before, const std::string& sizes) {
    return format_sizes(step(before + "\nkernel __attribute__((reqd_work_group_size(" + sizes +
                             "))) void k(global int* y) { y[0] = 0; }")
                            .local);
  };
  EXPECT_EQ(local("", "64, 1, 1"), "64");
  EXPECT_EQ(local("", "16u, 8, 1"), "16 x 8");
  EXPECT_EQ(local("", "8 * GROUP, 1, 1"), "8");
  EXPECT_EQ(local("", "block_size, 1, 1"), "1");
  EXPECT_EQ(local("#define TILE 33\n#define GROUP (TILE / 2)", "GROUP, GROUP, 1"), "16 x 16");
  EXPECT_EQ(local("#ifndef GROUP\n#define GROUP 64\n#endif", "GROUP, 1, 1"), "64");
}

TEST_F(StarterSpace, AvoidsNamesThatExpressionsOrTheSourceUse) {
  const LaunchPlan planned = plan(
      "kernel void k(global const int* in, global int* device, int i) {"
      "  int local_size = get_local_size(0); device[i] = in[local_size]; }");
  EXPECT_EQ(planned.buffers.at(0).name, "in_");
  EXPECT_EQ(planned.options, "");
}

TEST_F(StarterSpace, IsForTheFirstKernelUnlessAnotherIsNamed) {
  const std::string source =
      "kernel void second();\n// kernel void old() {}\nkernel void first() {}\n"
      "kernel void second(void) {}";
  EXPECT_EQ(step(source).kernel, "first");
  EXPECT_TRUE(holds(draft(source).advice.at(0), "--kernel picks another of first, second"));
  EXPECT_EQ(plan(source, "second").chunks.at(0).steps.at(0).kernel, "second");
  EXPECT_TRUE(refuses([&] { draft(source, "secnod"); }, "unknown kernel 'secnod' (did you mean 'second'?)"));
}

TEST_F(StarterSpace, SaysWhatItCannotPass) {
  EXPECT_TRUE(refuses([&] { draft("kernel void k(read_only image2d_t m) {}"); }, "'m' has the type 'image2d_t'"));
  EXPECT_TRUE(refuses([&] { draft("kernel void k(global struct Point* p) {}"); }, "'p' has the type 'Point'"));
}

TEST_F(StarterSpace, ASourceCutBeforeTheBodyHasNoKernel) {
  const std::string source = saxpy;
  for (std::size_t size = 0; size < source.find('{'); ++size) {
    EXPECT_TRUE(refuses([&] { draft(source.substr(0, size)); }, "no kernel was found")) << size;
  }
}

}  // namespace
}  // namespace cltune::test
