#include <algorithm>
#include <filesystem>

#include "core/values.hpp"
#include "db/deletion.hpp"
#include "db/merge.hpp"
#include "formats/export.hpp"
#include "tests/fixtures.hpp"

namespace cltune::test {
namespace {

// Everything that a user can see, with no ids.
Strings contents(Store& store) {
  return store.column(R"(
    SELECT json_array(space, device, driver, problem, cache, parameters, status, place, time_ms, detail)
    FROM current_results
    UNION ALL SELECT json_array(uid, ended_at, considered, environment, (SELECT count(*) FROM samples WHERE run_id = id))
    FROM runs
    UNION ALL SELECT json_array(name, fingerprint, used_at, path) FROM spaces
    UNION ALL SELECT json_array(detail, log) FROM failures
    UNION ALL SELECT json_array(count(*), sum(passed_check_at), sum(superseded)) FROM results ORDER BY 1)");
}

std::string answer(const std::string& file, const DeviceInfo& device, std::int64_t n) {
  const auto connection = db::open_to_read(file);
  const db::Reader reader(*connection);
  const auto found = look_up(reader, find_revisions(reader, "scale").at(0), {device, true, {{"n", n}}});
  return found ? to_text(found->parameters.at("WIDTH")) + " " + keyword(found->match) : "none";
}

class Upkeep : public ::testing::Test {
 protected:
  // Each run begins a year after the one before, in whichever database.
  StoredRun begin(Store& store, const DeviceInfo& device = gpu(), std::int64_t n = 1000) {
    StoredRun run = store.begin_run(space_, device, {{"n", n}});
    const std::string date = std::to_string(++year_) + "-01-01T00:00:00.000Z";
    store.connection().run("UPDATE runs SET started_at = ? WHERE id = (SELECT max(id) FROM runs)", date);
    store.connection().run("UPDATE devices SET used_at = ? WHERE id = ?", date, run.key().device);
    store.connection().run("UPDATE spaces SET used_at = ? WHERE id = ?", date, run.key().space);
    return run;
  }

  // `losers` more configurations are screened, and are too slow for the finals.
  void tuned(Store& store, const Times& times, int losers = 0, const DeviceInfo& device = gpu(),
             std::int64_t n = 1000) {
    StoredRun run = begin(store, device, n);
    for (int k = 0; k < losers; ++k) run.record(width(200 - k), timed(100 + k), true);
    hold_finals(run, times);
    run.end(false);
  }

  // The answer after merging a_, b_ and c_ one by one, which must be the same in every order.
  std::string merged_answer(const DeviceInfo& device = gpu(), std::int64_t n = 1000) {
    Strings files{a_.file(), b_.file(), c_.file()};
    std::sort(files.begin(), files.end());
    Store at_once;
    db::merge(at_once.file(), files);
    do {
      Store target;
      for (const auto& file : files) db::merge(target.file(), {file});
      EXPECT_EQ(contents(target), contents(at_once));
      EXPECT_EQ(answer(target.file(), device, n), answer(at_once.file(), device, n));
    } while (std::next_permutation(files.begin(), files.end()));
    return answer(at_once.file(), device, n);
  }

  std::string exported(decltype(&formats::export_db) format, const Filter& filter = {}) {
    const auto stored = find_revisions(a_.reader(), "scale").at(0);
    return format({a_.connection(), *stored, matching_tunings(a_.reader(), {stored}, filter), !filter.device}).bytes;
  }

  std::string shipped(const Filter& filter = {}) {
    return project_.write("winners.db", exported(formats::export_db, filter));
  }

  void remove(const Filter& filter, bool only_history = false) {
    auto tunings = db::deletable_tunings(a_.connection(), "scale");
    std::erase_if(tunings, [&](const auto& one) {
      return (only_history && one.current) || !filter.matches(one.device, one.problem, one.cache);
    });
    db::delete_tunings(a_.connection(), "scale", tunings);
  }

  void edit_space() { space_ = project_.load(R"("options": ["-DEDITED"])"); }

  Project project_;
  Space space_ =
      project_.load(R"j("parameters": {"WIDTH": "[k for k in range(1, 201)]"}, "constraints": ["n % WIDTH == 0"])j");
  Store a_, b_, c_;
  int year_ = 2000;
};

using Merge = Upkeep;
using Shipping = Upkeep;
using Deletion = Upkeep;

TEST_F(Merge, CopiesEverythingOnceAndLeavesTheSourceAlone) {
  tuned(a_, {{2, 1.0}, {4, 2.0}}, 3);
  begin(a_).record(width(4), failed(Status::wrong_result), false);
  const std::string source = a_.read("results.db");
  EXPECT_EQ(db::merge(b_.file(), {a_.file()}).at(0).new_results, 6);
  EXPECT_EQ(contents(b_), contents(a_));
  const std::string target = b_.read("results.db");
  EXPECT_EQ(db::merge(b_.file(), {a_.file()}).at(0).known_runs, 2);
  EXPECT_TRUE(b_.read("results.db") == target);
  EXPECT_TRUE(a_.read("results.db") == source);
}

TEST_F(Merge, CompletesAnUnfinishedRunAndNeverUndoesThat) {
  StoredRun run = begin(a_);
  run.record(width(1), timed(0.5), false);
  run.record(width(2), timed(1), false);
  db::merge(b_.file(), {a_.file()});
  db::merge(c_.file(), {a_.file()});
  run.record(width(1), failed(Status::crashed), false);
  hold_finals(run, {{2, 1.0}, {4, 2.0}});
  run.end(false);
  EXPECT_EQ(db::merge(b_.file(), {a_.file()}).at(0).completed_runs, 1);
  EXPECT_EQ(contents(b_), contents(a_));
  EXPECT_EQ(merged_answer(), "2 exact");
}

TEST_F(Merge, ALaterFailureDethronesAWinner) {
  tuned(a_, {{2, 1.0}, {4, 2.0}});
  begin(b_).record(width(2), failed(Status::wrong_result), false);
  EXPECT_EQ(merged_answer(), "4 exact");
}

TEST_F(Merge, AQuickRunThatNeverMetTheThoroughWinnerDoesNotCount) {
  tuned(a_, {{2, 1.0}}, 20);
  tuned(b_, {{4, 0.5}});
  EXPECT_EQ(merged_answer(), "2 exact");
}

TEST_F(Merge, WhatBeatsTheThoroughWinnerInheritsItsStanding) {
  tuned(a_, {{2, 1.0}}, 20);
  tuned(b_, {{4, 1.1}, {2, 1.2}});
  tuned(c_, {{8, 0.5}}, 10);
  EXPECT_EQ(merged_answer(), "4 exact");
}

TEST_F(Merge, OfEquallyThoroughStrangersTheFastestCounts) {
  tuned(a_, {{2, 1.0}});
  tuned(b_, {{4, 0.5}});
  tuned(c_, {{8, 0.7}});
  EXPECT_EQ(merged_answer(), "4 exact");
}

TEST_F(Merge, TheLatestDriverAndRevisionDoNotDependOnTheOrder) {
  tuned(c_, {{8, 1.0}}, 0, gpu("Acme G1", "3.0"));
  edit_space();
  tuned(b_, {{2, 1.0}}, 0, gpu("Acme G1", "1.0"));
  tuned(a_, {{4, 1.0}}, 0, gpu("Acme G1", "2.0"));
  EXPECT_EQ(merged_answer(gpu("Acme G1", "3.0")), "4 other_driver");
}

TEST_F(Merge, OneBadSourceMeansThatNothingIsMerged) {
  tuned(a_, {{2, 1.0}});
  tuned(c_, {{4, 1.0}});
  const std::string before = b_.read("results.db");
  const auto with = [&](const std::string& bad) { return [&, bad] { db::merge(b_.file(), {a_.file(), bad}); }; };
  EXPECT_TRUE(refuses(with(project_.path("absent.db")), "absent.db: no such database"));
  std::filesystem::create_hard_link(b_.file(), b_.path("alias.db"));
  EXPECT_TRUE(refuses(with(b_.path("alias.db")), "being merged into"));
  EXPECT_TRUE(refuses<DatabaseError>(with(project_.path("scale.cl")), "not a cltune database"));
  EXPECT_TRUE(
      refuses<DatabaseError>(with(project_.write("cut.db", a_.read("results.db").substr(0, 20000))), "damaged"));
  c_.connection().run("UPDATE configurations SET parameters = '[1'");
  EXPECT_TRUE(refuses<DatabaseError>(with(c_.file()), "damaged"));
  c_.connection().run("PRAGMA user_version = 1000");
  EXPECT_TRUE(refuses<DatabaseError>(with(c_.file()), "a newer cltune"));
  c_.connection().run("PRAGMA application_id = 7");
  EXPECT_TRUE(refuses<DatabaseError>(with(c_.file()), "another program's"));
  EXPECT_TRUE(b_.read("results.db") == before);
}

TEST_F(Shipping, KeepsTheRunnersUpThatOtherSizesAndDevicesNeed) {
  space_ =
      project_.load(R"j("parameters": {"WIDTH": "[k for k in range(1, 49)]"}, "constraints": ["n % WIDTH == 0"])j");
  for (const auto& device : {gpu(), gpu("Acme G2")}) {
    StoredRun run = begin(a_, device, 5040);
    for (std::int64_t k = 1; k <= 48; ++k) {
      // Wide is fast, so that a prime size needs the very last.
      run.record(width(k), timed(static_cast<double>(device.name == "Acme G1" ? 300 - k : 300 - k + k % 7)), true);
      run.record_trial(width(k), Status::ok, {{"n", 101 * k}});
    }
  }
  begin(a_, gpu(), 96).record(width(48), failed(Status::wrong_result), false);
  const std::string file = shipped();
  EXPECT_EQ(answer(file, gpu(), 1021), "1 nearest_size");
  for (const auto& device : {gpu(), gpu("Acme G1", "2.0"), gpu("Acme G2"), gpu("Acme G9"), cpu()}) {
    for (const std::int64_t n : {1, 48, 96, 1021, 4096, 5040, 1000000}) {
      EXPECT_EQ(answer(file, device, n), answer(a_.file(), device, n)) << device.name << " at " << n;
    }
  }
}

TEST_F(Shipping, LeavesOutLosersAndSamplesWhichAMergeBringsBack) {
  space_ = project_.load(R"j("parameters": {"WIDTH": "[k for k in range(1, 201)]"})j");
  tuned(a_, {{2, 1.0}}, 150);
  db::merge(b_.file(), {shipped()});
  EXPECT_EQ(b_.column("SELECT count(*) FROM results UNION ALL SELECT count(*) FROM samples"), (Strings{"16", "0"}));
  EXPECT_EQ(b_.column("SELECT path FROM spaces"), Strings{"scale.json"});
  db::merge(b_.file(), {a_.file()});
  EXPECT_EQ(contents(b_), contents(a_));
}

TEST_F(Shipping, RemembersWhatWasWrongOnADeviceThatIsFilteredOut) {
  tuned(a_, {{2, 1.0}, {4, 2.0}});
  begin(a_, cpu()).record(width(2), failed(Status::out_of_bounds), false);
  EXPECT_EQ(answer(shipped({.device = "Acme G1"}), gpu(), 2000), "4 nearest_size");
}

TEST_F(Shipping, CsvQuotesTextAndDisarmsFormulasButNotNumbers) {
  StoredRun run = begin(a_, gpu("=Acme, \"G\"", "+1"));
  run.record({{"WIDTH", -2}, {"status", "@x"}}, failed(Status::crashed, "-one\ntwo"), false);
  EXPECT_EQ(exported(formats::export_csv),
            "space,device,platform,driver,cache,verified,n,WIDTH,local_size,parameter.status,status,place,time_ms,"
            "low_ms,high_ms,detail,registers,spill_bytes,local_bytes,private_bytes,occupancy,occupancy_limit,"
            "cltune_checksum\r\n"
            "scale,\"'=Acme, \"\"G\"\"\",\"'=Acme, "
            "OpenCL\",'+1,cold,true,1000,-2,,'@x,crashed,,,,,\"'-one\ntwo\",,,,,,,cltune-checksum:blank\r\n");
}

TEST_F(Deletion, NeverMakesAnOldRevisionCurrent) {
  tuned(a_, {{2, 1.0}}, 0, cpu());
  edit_space();
  tuned(a_, {{4, 1.0}});
  remove({.device = "Acme G1"});
  EXPECT_EQ(answer(a_.file(), cpu(), 1000), "none");
  EXPECT_EQ(a_.column("SELECT name FROM devices"), Strings{"Acme C1"});
}

TEST_F(Deletion, OfEverythingLeavesNoRowBehind) {
  tuned(a_, {{2, 1.0}});
  edit_space();
  begin(a_).record(width(2), failed(Status::crashed), false);
  remove({});
  for (const auto& table :
       a_.column("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'")) {
    EXPECT_EQ(a_.column("SELECT count(*) FROM " + table), Strings{"0"}) << table;
  }
}

TEST_F(Deletion, StopsARunInProgressFromWritingIntoAnother) {
  StoredRun deleted = begin(a_);
  remove({});
  begin(a_, cpu());
  EXPECT_TRUE(refuses<DatabaseError>([&] { deleted.record(width(2), timed(1), true); }, "deleted"));
}

TEST_F(Deletion, HasAnIndexForEveryForeignKey) {
  EXPECT_EQ(a_.column(R"(
    SELECT t.name || '.' || k."from" FROM sqlite_master t, pragma_foreign_key_list(t.name) k
    WHERE NOT EXISTS (SELECT 1 FROM pragma_index_list(t.name) i, pragma_index_info(i.name) c
                      WHERE NOT i.partial AND c.seqno = 0 AND c.name = k."from")
      AND NOT EXISTS (SELECT 1 FROM pragma_table_info(t.name) WHERE pk = 1 AND name = k."from"))"),
            Strings{});
}

}  // namespace
}  // namespace cltune::test
