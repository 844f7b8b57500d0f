#include <atomic>
#include <memory>
#include <thread>
#include <utility>

#include <cltune/runtime.h>

#include "tests/system/support.hpp"

namespace cltune::harness {
namespace {

using WinnerHandle = std::unique_ptr<const cltune_winner, decltype(&cltune_free_winner)>;

::testing::AssertionResult failed(cltune_code code, cltune_code expected, const std::string& message) {
  if (code != expected)
    return ::testing::AssertionFailure() << "the code is " << code << ": " << cltune_error_message();
  return contains(cltune_error_message(), message);
}

// affine.json, tuned with one configuration that has a parameter of each type.
class CApi : public Sandbox {
 protected:
  void SetUp() override {
    Sandbox::SetUp();
    change(R"({"parameters": {"variant": ["right"], "id": [7], "fast": [true], "scale": [0.5]},
               "defines": {"FAST": "fast", "SCALE": "scale"}, "constraints": ["n < 5000"]})");
    const Ran ran = tune();
    ASSERT_TRUE(exited(ran, 0));
    device_ = ran.json()["device"].text();
    time_ms_ = ran.json()["best"]["time_ms"].number();
    ASSERT_EQ(cltune_open(path("results.db").c_str(), &database_), CLTUNE_OK) << cltune_error_message();
  }

  ~CApi() override { cltune_close(database_); }

  cltune_code look_up(const std::vector<cltune_size>& sizes, const cltune_winner** winner,
                      cltune_cache cache = CLTUNE_CACHE_ANY) const {
    return cltune_best_by_name(database_, "affine", device_.c_str(), sizes.data(), sizes.size(), cache, winner);
  }

  WinnerHandle best(std::int64_t n = 1000) const {
    const cltune_winner* winner = nullptr;
    if (look_up({{"n", n}}, &winner) != CLTUNE_OK) throw std::runtime_error(cltune_error_message());
    return {winner, cltune_free_winner};
  }

  cltune_database* database_ = nullptr;
  std::string device_;
  double time_ms_ = 0;
};

TEST_F(CApi, AWinnerDescribesTheAskedProblemAndOutlivesItsDatabase) {
  const auto winner = best(130);
  cltune_close(std::exchange(database_, nullptr));
  EXPECT_STREQ(cltune_match_name(winner->match), "nearest_size");
  ASSERT_EQ(winner->step_count, 1U);
  const cltune_step& step = winner->steps[0];
  EXPECT_STREQ(step.kernel, "right");
  EXPECT_EQ(step.dimensions, 1U);
  EXPECT_EQ(step.global[0], 192U);
  EXPECT_EQ(step.local[0], 64U);
  EXPECT_EQ(step.local_argument_count, 0U);
  EXPECT_TRUE(contains(winner->options, "SCALE=0.5"));
  EXPECT_TRUE(contains(winner->source, "VARIANT(right)"));
  std::size_t bytes = 0;
  EXPECT_EQ(cltune_buffer_bytes(winner.get(), "y", &bytes), CLTUNE_OK);
  EXPECT_EQ(bytes, 520U);

  EXPECT_TRUE(winner->verified);
  ASSERT_NE(winner->time_ms, nullptr);
  EXPECT_DOUBLE_EQ(*winner->time_ms, time_ms_);
  EXPECT_EQ(winner->device, device_);
  EXPECT_EQ(winner->cache, CLTUNE_CACHE_WARM);
  ASSERT_EQ(winner->size_count, 1U);
  EXPECT_STREQ(winner->sizes[0].name, "n");
  EXPECT_EQ(winner->sizes[0].value, 1000);
}

TEST_F(CApi, ParametersComeInTheirOwnTypeAndNoOther) {
  const auto winner = best();
  std::map<std::string, cltune_type> types;
  for (std::size_t k = 0; k < winner->parameter_count; ++k)
    types[winner->parameters[k].name] = winner->parameters[k].type;
  EXPECT_EQ(types, (decltype(types){{"fast", CLTUNE_TYPE_BOOL},
                                    {"id", CLTUNE_TYPE_INT},
                                    {"scale", CLTUNE_TYPE_DOUBLE},
                                    {"variant", CLTUNE_TYPE_STRING}}));
  bool fast = false;
  std::int64_t id = 0;
  double scale = 0;
  const char* variant = nullptr;
  EXPECT_EQ(cltune_get_bool(winner.get(), "fast", &fast), CLTUNE_OK);
  EXPECT_EQ(cltune_get_int(winner.get(), "id", &id), CLTUNE_OK);
  EXPECT_EQ(cltune_get_double(winner.get(), "scale", &scale), CLTUNE_OK);
  EXPECT_EQ(cltune_get_string(winner.get(), "variant", &variant), CLTUNE_OK);

  EXPECT_TRUE(failed(cltune_get_bool(winner.get(), "id", &fast), CLTUNE_INPUT_ERROR, "'id' is 7"));
  EXPECT_TRUE(failed(cltune_get_int(winner.get(), "scale", &id), CLTUNE_INPUT_ERROR, "not an integer"));
  EXPECT_TRUE(failed(cltune_get_double(winner.get(), "scael", &scale), CLTUNE_INPUT_ERROR, "'scale'"));
  EXPECT_TRUE(failed(cltune_get_string(winner.get(), "id", &variant), CLTUNE_INPUT_ERROR, "not a string"));
  EXPECT_TRUE(fast);
  EXPECT_EQ(id, 7);
  EXPECT_EQ(scale, 0.5);
  EXPECT_STREQ(variant, "right");
}

TEST_F(CApi, AnEditedSourceDoesNotMatch) {
  const auto winner = best();
  const std::string file = path("affine.cl");
  const char* files = file.c_str();
  for (const bool edited : {false, true}) {
    edit("affine.cl", edited ? "2 * x[I]" : "// y", edited ? "3 * x[I]" : "// Only a comment: y");
    bool text_matches = edited;
    bool files_match = edited;
    EXPECT_EQ(cltune_matches_source(winner.get(), read("affine.cl").c_str(), &text_matches), CLTUNE_OK);
    EXPECT_EQ(cltune_matches_files(winner.get(), &files, 1, nullptr, 0, &files_match), CLTUNE_OK);
    EXPECT_EQ(text_matches, !edited);
    EXPECT_EQ(files_match, !edited);
  }
}

TEST_F(CApi, EachFailureHasItsCodeAndClearsTheHandle) {
  const auto other = best();
  const cltune_winner* winner = other.get();
  EXPECT_TRUE(failed(look_up({{"n", 5000}}, &winner), CLTUNE_NO_MATCH, "affine"));
  EXPECT_EQ(winner, nullptr);
  EXPECT_TRUE(failed(look_up({}, &winner, CLTUNE_CACHE_COLD), CLTUNE_NO_MATCH, "cltune run"));
  EXPECT_TRUE(failed(look_up({{"m", 1}}, &winner), CLTUNE_INPUT_ERROR, "'m'"));
  EXPECT_TRUE(failed(look_up({{"n", -1}}, &winner), CLTUNE_INPUT_ERROR, "negative"));
  EXPECT_TRUE(failed(look_up({{"n", 1}, {"n", 2}}, &winner), CLTUNE_INPUT_ERROR, "twice"));
  EXPECT_TRUE(failed(look_up({}, &winner, static_cast<cltune_cache>(3)), CLTUNE_INPUT_ERROR, "'cache'"));
  EXPECT_STREQ(cltune_match_name(static_cast<cltune_match>(5)), "unknown");

  cltune_database* database = database_;
  EXPECT_TRUE(failed(cltune_open(path("absent.db").c_str(), &database), CLTUNE_DATABASE_ERROR, "no such database"));
  EXPECT_EQ(database, nullptr);
  EXPECT_TRUE(failed(cltune_open(path("affine.cl").c_str(), &database), CLTUNE_DATABASE_ERROR, "affine.cl"));
}

TEST_F(CApi, ANullPointerIsAnErrorThatNamesIt) {
  const auto winner = best();
  const cltune_winner* out = nullptr;
  const char* text = nullptr;
  bool flag = false;
  std::size_t bytes = 0;
  const auto names = [](cltune_code code, const std::string& argument) {
    return failed(code, CLTUNE_INPUT_ERROR, "'" + argument + "' is null");
  };
  EXPECT_TRUE(names(cltune_open(nullptr, nullptr), "database"));
  EXPECT_TRUE(names(cltune_refresh(nullptr), "database"));
  EXPECT_TRUE(names(cltune_best_by_name(nullptr, "affine", "cpu", nullptr, 0, CLTUNE_CACHE_ANY, &out), "database"));
  EXPECT_TRUE(names(cltune_best_by_name(database_, nullptr, "cpu", nullptr, 0, CLTUNE_CACHE_ANY, &out), "space"));
  EXPECT_TRUE(names(cltune_best_by_name(database_, "affine", nullptr, nullptr, 0, CLTUNE_CACHE_ANY, &out), "device"));
  EXPECT_TRUE(names(cltune_best(database_, "affine", nullptr, nullptr, 0, CLTUNE_CACHE_ANY, &out), "device"));
  EXPECT_TRUE(names(cltune_best_by_name(database_, "affine", "cpu", nullptr, 1, CLTUNE_CACHE_ANY, &out), "sizes"));
  EXPECT_TRUE(names(look_up({{nullptr, 1}}, &out), "sizes"));
  EXPECT_TRUE(names(look_up({}, nullptr), "winner"));
  EXPECT_TRUE(names(cltune_get_bool(nullptr, "fast", &flag), "winner"));
  EXPECT_TRUE(names(cltune_get_int(winner.get(), "id", nullptr), "value"));
  EXPECT_TRUE(names(cltune_get_string(winner.get(), nullptr, &text), "name"));
  EXPECT_TRUE(names(cltune_buffer_bytes(winner.get(), nullptr, &bytes), "name"));
  EXPECT_TRUE(names(cltune_matches_source(winner.get(), nullptr, &flag), "text"));
  EXPECT_TRUE(names(cltune_matches_files(winner.get(), &text, 1, nullptr, 0, &flag), "files"));
  cltune_free_winner(nullptr);
  cltune_close(nullptr);
}

TEST_F(CApi, RefreshShowsNewerResults) {
  EXPECT_EQ(best(64)->match, CLTUNE_MATCH_NEAREST_SIZE);
  ASSERT_TRUE(exited(tune("affine.json", {"--set", "n=64"}), 0));
  EXPECT_EQ(best(64)->match, CLTUNE_MATCH_NEAREST_SIZE);
  EXPECT_EQ(cltune_refresh(database_), CLTUNE_OK);
  EXPECT_EQ(best(64)->match, CLTUNE_MATCH_EXACT);
}

TEST_F(CApi, ThreadsShareADatabaseButNotTheirMessages) {
  std::atomic<int> mistakes{0};
  const auto ask = [&](const std::string& own) {
    for (std::size_t groups = 1; groups <= 40; ++groups) {
      const cltune_winner* none = nullptr;
      look_up({{own.c_str(), 1}}, &none);
      if (best(64 * groups)->steps[0].global[0] != 64 * groups) ++mistakes;
      if (groups % 10 == 0 && cltune_refresh(database_) != CLTUNE_OK) ++mistakes;
      if (!contains(cltune_error_message(), own)) ++mistakes;
    }
  };
  cltune_refresh(nullptr);
  std::vector<std::thread> threads;
  for (const char* own : {"first", "second", "third", "fourth"}) threads.emplace_back(ask, own);
  for (auto& thread : threads) thread.join();
  EXPECT_EQ(mistakes, 0);
  EXPECT_STREQ(cltune_error_message(), "the argument 'database' is null");
}

}  // namespace
}  // namespace cltune::harness
