#include "support.hpp"

namespace cltune::harness {
namespace {

class FailedBuilds : public Sandbox {
 protected:
  // Tunes a kernel that starts with `lines`. `members` has the space's parameters.
  Ran tune_with(const std::string& lines, const std::string& members, const Words& flags = {}) {
    write("k.cl", "kernel void k(global int* y) {\n" + lines + "\n  y[0] = 1;\n}\n");
    write("k.json", R"({"source": "k.cl", "buffers": {"y": {"type": "int", "size": 1, "access": "out"}},
      "launch": {"kernel": "k", "global": [1], "args": ["y"]}, )" +
                        members + "}");
    use_stub();
    return tune("k.json", flags);
  }
};

TEST_F(FailedBuilds, ATypoEndsTheRunEarlyWithTheCompilersMessage) {
  const Ran ran = tune_with("y[0] = A + B + cuont;", R"j("parameters": {"A": "range(1000)", "B": "range(100)"})j",
                            {"--builders", "0"});
  EXPECT_TRUE(exited(ran, 1));
  EXPECT_EQ(ran.json()["search_end"].text(), "suspect_check");
  EXPECT_TRUE(contains(ran.err, "failed to build in the same way"));
  EXPECT_TRUE(contains(ran.err, "undeclared identifier 'cuont'"));
  EXPECT_LE(occurrences(driver_calls(), "build -D A="), 16U);
}

TEST_F(FailedBuilds, ATypoThatIsPastedToAValueEndsItToo) {
  const Ran ran = tune_with("#define PASTE(a, b) a##b\n#define VECTOR(n) PASTE(flaot, n)\nVECTOR(W) v;",
                            R"j("parameters": {"W": [2, 4, 8], "id": "range(9)"})j");
  EXPECT_EQ(ran.json()["search_end"].text(), "suspect_check");
}

TEST_IN_EACH_LANGUAGE(FailedBuilds, ASingleValueThatBuildsIsFound) {
  for (const std::string lines :
       {"#if W == 17\nint count;\n#endif\ncount = 1;", "enum { E = W }; int a[E == 17 ? 1 : -1];"}) {
    const Ran ran = tune_with(lines, R"j("parameters": {"W": "range(20)"})j");
    EXPECT_EQ(ran.json()["counts"].text(), R"({"ok":1,"build_failed":19})") << lines;
  }
}

TEST_F(FailedBuilds, AValueThatBuildsIsFoundAmongConstraints) {
  const Ran ran = tune_with("#if A != 13\n#error not this one\n#endif\ny[0] = B;",
                            R"j("parameters": {"A": "range(18)", "B": "range(40)"}, "constraints": ["B == 2 * A"])j");
  EXPECT_EQ(ran.json()["counts"].text(), R"({"ok":1,"build_failed":17})");
}

}  // namespace
}  // namespace cltune::harness
