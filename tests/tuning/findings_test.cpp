#include "tuning/findings.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "core/values.hpp"
#include "device/driver_words.hpp"
#include "device/occupancy.hpp"
#include "tuning/advice.hpp"

namespace cltune {
namespace {

// The advice on a made-up table over the parameters a and b.
class Advising : public ::testing::Test {
 protected:
  using Times = std::function<std::optional<double>(double a, double b)>;

  std::string kinds(const std::string& list, const Times& time_ms) {
    const Space space =
        load_space("made_up", R"({"source": "k.cl", "parameters": {"a": )" + list + R"(, "b": [10, 20, 30]},
        "launch": {"kernel": "k", "global": [1], "args": []}})",
                   {.sources = {{"k.cl", ""}}});
    const Domain domain(Scope(space, {}, {}));
    ResultTable table{domain.values(), {}, {}, [&](std::size_t, const Value& value) { return value != forbidden_; }};
    facts_.timing = {.time_ms = HUGE_VAL};
    for (std::uint32_t k = 0; k < 3 * domain.values()[0].size(); ++k) {
      const Parameters values = domain.parameters_of({k / 3, k % 3});
      const double a = number_of(values.at("a")).value_or(0);
      const auto time = time_ms(a, number_of(values.at("b")).value_or(0));
      table.rows.push_back({{k / 3, k % 3}, time, resources_(a)});
      if (!time || *time >= facts_.timing.time_ms) continue;
      facts_.timing = {values, *time, *time, *time};
      table.winner = {k / 3, k % 3};
    }
    std::string all;
    text_.clear();
    for (const Advice& advice : advice_on(domain, table, facts_)) {
      all += (all.empty() ? "" : " ") + keyword(advice.kind) + ":" + advice.parameter;
      text_ += advice.text;
    }
    return all;
  }

  // Both parameters matter, and are best in the middle of 1, 2, 4 and of b's list.
  static double bowl(double a, double b) { return (a + 4 / a) * (b == 20 ? 1 : 1.1); }

  WinnerFacts facts_;
  Value forbidden_;
  std::function<Resources(double)> resources_ = [](double) { return Resources(); };
  std::string text_;
};

TEST_F(Advising, AListsEndOnlyWhereTheTimesStillFallThere) {
  const auto falling = [](double a, double b) { return bowl(2, b) / a; };
  EXPECT_EQ(kinds("[4, 1, 2]", falling), "list_end:a");
  EXPECT_EQ(text_, "a=4 ends its list, and the best with 2 is 2.00x slower. Add 8 to the list.");
  EXPECT_EQ(kinds("[4, 8, 16]", bowl), "list_end:a");
  EXPECT_NE(text_.find("Add 2 "), std::string::npos);

  EXPECT_EQ(kinds("[1, 2, 4]", bowl), "");
  EXPECT_EQ(kinds("[1, 2, 4]", [](double a, double b) { return bowl(2, b) * (1 + 0.2 / a); }), "");  // It levels off.
  EXPECT_EQ(kinds("[1, 2, 4]", [](double a, double b) { return bowl(2, b) * (a == 2 ? 3 : 2 - a / 4); }), "");
  EXPECT_EQ(kinds("[1, 2, 4]", [](double a, double b) { return bowl(2, b) * a; }), "");  // Nothing is below 1.
  for (const char* choices : {"[0, 1, 2]", "[false, true]"})
    EXPECT_EQ(kinds(choices, [](double a, double b) { return bowl(2, b) / (a + 1); }), "") << choices;
  forbidden_ = std::int64_t{8};
  EXPECT_EQ(kinds("[1, 2, 4]", falling), "");
}

TEST_F(Advising, AParameterChangesNothingOnlyIfThatHoldsBesideEveryOther) {
  EXPECT_EQ(kinds("[1, 2, 4]", [](double a, double b) { return bowl(a, 20) * (1 + b / 5000); }), "no_effect:b");
  EXPECT_NE(text_.find("in 6 comparisons"), std::string::npos);
  EXPECT_EQ(kinds("[1, 2, 4]", [](double a, double b) { return bowl(a, 20) * (a == 2 ? 1 : b / 10); }), "");
  EXPECT_EQ(
      kinds("[1, 2, 4]", [](double a, double b) { return a + b == 34 ? std::nullopt : std::optional(bowl(a, 20)); }),
      "");
}

TEST_F(Advising, ATraitOfTheResourcesOnlyIfItGoesWithTheSlowResults) {
  const auto slow_at_4 = [](double a, double b) { return bowl(a, b) * (a == 4 ? 2 : 1); };
  for (const auto& [kind, bad, good] :
       {std::tuple("spills", Resources{.spill_bytes = 8}, Resources{.spill_bytes = 0}),
        std::tuple("low_occupancy", Resources{.occupancy = 0.125}, Resources{.occupancy = 0.5}),
        std::tuple("last_round", Resources{.rounds = 1.1}, Resources{.rounds = 20.1})}) {
    const auto bad_at = [&, bad = bad, good = good](double place) {
      resources_ = [=](double a) { return a == place ? bad : good; };
      return kinds("[1, 2, 4]", slow_at_4);
    };
    EXPECT_EQ(bad_at(4), kind + std::string(":a"));
    EXPECT_NE(text_.find("or drop a=4"), std::string::npos);
    EXPECT_EQ(bad_at(1), "");
    EXPECT_EQ(bad_at(2), "");
  }
}

TEST_F(Advising, StoppingOnlyAtASureCeilingAndThenNoLongerList) {
  const auto falling = [](double a, double b) { return bowl(2, b) / a; };
  const auto at = [&](double share, bool is_steady = true) {
    facts_.ceiling = {true, {100, is_steady}, share};
    return kinds("[1, 2, 4]", falling);
  };
  EXPECT_EQ(at(0.95), "at_ceiling:");
  EXPECT_EQ(at(0.8), "list_end:a");
  EXPECT_EQ(at(2), "list_end:a");
  EXPECT_EQ(at(0.95, false), "list_end:a");
  facts_.may_run_from_a_cache = true;
  EXPECT_EQ(at(0.95), "list_end:a");

  facts_.empty_launch_ms = 0.4;
  EXPECT_EQ(kinds("[1, 2, 4]", falling), "list_end:a");
  facts_.empty_launch_ms = 0.6;
  EXPECT_EQ(kinds("[1, 2, 4]", falling), "too_short:");
}

TEST(Patterns, AListGoesOnInItsOwn) {
  const auto after = [](const std::vector<std::int64_t>& numbers) {
    const auto next = next_in_pattern({numbers.begin(), numbers.end()});
    return next ? to_text(*next) : "";
  };
  EXPECT_EQ(after({1, 2}), "4");
  EXPECT_EQ(after({1, 4}), "16");
  EXPECT_EQ(after({1, 2, 3}), "4");
  EXPECT_EQ(after({1, 2, 3, 4}), "5");
  EXPECT_EQ(after({16, 32, 48, 64}), "80");
  EXPECT_EQ(after({1, 4, 16}), "64");
  EXPECT_EQ(after({3, 4, 6, 8}), "12");
  EXPECT_EQ(after({4, 6, 8, 12}), "16");
  EXPECT_EQ(after({128, 64, 32}), "16");
  EXPECT_EQ(after({12, 6, 3}), "");
  EXPECT_EQ(after({48, 32, 16}), "");
  EXPECT_EQ(next_in_pattern({0.1, 0.2, 0.3}), Value(0.4));
}

TEST(Occupancy, IsBoundByWhatRunsOutFirst) {
  const auto on_hopper = [](std::uint64_t size, std::uint64_t registers, std::uint64_t bytes) {
    const Residence found = residence_on(multiprocessor_of(90).value_or(Multiprocessor()), size, registers, bytes);
    return std::to_string(found.groups) + " " + (found.limit != nullptr ? found.limit : "");
  };
  EXPECT_EQ(on_hopper(256, 32, 0), "8 ");
  EXPECT_EQ(on_hopper(256, 33, 0), "6 registers");
  EXPECT_EQ(on_hopper(32, 16, 0), "32 group_size");
  EXPECT_EQ(on_hopper(128, 32, 48 << 10), "4 local_memory");
  EXPECT_EQ(on_hopper(1024, 65, 0), "0 registers");
  EXPECT_FALSE(multiprocessor_of(999));
}

TEST(AssemblerReports, AreTakenOutOfTheLogAndCountTheSpillsOfCalledFunctions) {
  std::string log = R"(warning: unused
ptxas info    : Compiling entry function 'k' for 'sm_90'
ptxas info    : Function properties for k
    24 bytes stack frame, 16 bytes spill stores, 20 bytes spill loads
ptxas info    : Used 40 registers, used 1 barriers, 4096 bytes smem
ptxas info    : Function properties for helper
    0 bytes stack frame, 4 bytes spill stores, 4 bytes spill loads
)";
  const AssemblerReport report = assembler_reports(log, /*removes_them=*/true).at("k");
  EXPECT_EQ(report.registers, 40);
  EXPECT_EQ(report.spill_bytes, 20);
  EXPECT_EQ(log, "warning: unused");
}

}  // namespace
}  // namespace cltune
