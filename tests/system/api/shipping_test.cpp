#include "db/sqlite.hpp"
#include "tests/system/api/kernel_library.hpp"

namespace cltune::harness {
namespace {

// The application ships the winner 5, and its space's default is 4.
class Shipping : public KernelLibrary {
 protected:
  void ship() const {
    use_ids("[5]");
    ASSERT_TRUE(exited(tune("affine.json", {"--db", "authors.db"}), 0));
    ASSERT_TRUE(exited(cltune({"export", "affine", "--db", "authors.db", "--format", "db", "-o", "shipped.db"}), 0));
    use_ids("[4, 5]");
    change(R"({"default": {"variant": "right", "id": 4}})");
  }

  Kernel application() const { return open(KernelOptions().shipped(path("shipped.db"))); }

  void run_sql(const char* sql) const {
    db::Connection(path("results.db"), db::Connection::Mode::write).run_script(sql);
  }
};

TEST_F(Shipping, NeedsNoPlaceForTheUsersDatabase) {
  ship();
  for (const char* variable : {"CLTUNE_DB", "XDG_DATA_HOME", "CLTUNE_CACHE_DIR", "XDG_CACHE_HOME", "HOME"})
    unsetenv(variable);
  const Kernel kernel = application();
  kernel.enqueue(queue_(), {}, {{"x", x_()}, {"y", y_()}});
  EXPECT_EQ(element(y_, 0), 7);
  EXPECT_EQ(served(kernel), "5 exact");
}

TEST_F(Shipping, PassesOverAUsersDatabaseThatCannotBeUsed) {
  ship();
  write("results.db", "This is no database, but it is long enough to have a header.");
  EXPECT_EQ(served(application()), "5 exact");
  EXPECT_TRUE(contains(error_of<DatabaseError>([&] { served(open()); }), "results.db"));

  write("results.db", read("authors.db").substr(0, 5000));
  EXPECT_EQ(served(application()), "5 exact");

  write("results.db", read("authors.db"));
  run_sql("PRAGMA user_version = 1000");
  EXPECT_EQ(served(application()), "5 exact");

  write("results.db", read("authors.db"));
  db::Connection locker(path("results.db"), db::Connection::Mode::write);
  locker.run_script("BEGIN EXCLUSIVE");
  EXPECT_EQ(served(application()), "5 exact");
}

TEST_F(Shipping, NeedsNeitherTheTestsFilesNorTheSameCommentsOrChecks) {
  write("judge", "#!/bin/sh\n");
  std::filesystem::permissions(path("judge"), std::filesystem::perms::owner_all);
  change(R"({"check": [{"buffer": "y", "verify": ["./judge", "{y}"]}]})");
  ship();
  std::filesystem::remove(path("judge"));
  write("affine.cl", "/* A licence. */\n\n" + read("affine.cl"));
  EXPECT_EQ(served(application()), "5 exact");
  change(R"({"check": [{"buffer": "y", "file": "absent.npy"}]})");
  EXPECT_EQ(served(application(), 999), "5 nearest_size");
}

TEST_F(Shipping, CheckSaysWhetherTheWinnersAreThoseOfTheProgram) {
  ship();
  const auto check = [&](const std::string& file) { return cltune({"check", "affine.json", "--winners", file}); };
  EXPECT_TRUE(exited(check("shipped.db"), 0));
  EXPECT_TRUE(refused(check("lost.db"), 3, "no such database"));
  const std::string space = read("affine.json");
  for (const char* edited : {R"({"name": "renamed"})", R"({"parameters": {"variant": ["right"], "id": [4]}})",
                             R"({"options": ["-DOTHER"]})"}) {
    change(edited);
    EXPECT_TRUE(refused(check("shipped.db"), 1, "would not be served")) << edited;
    write("affine.json", space);
  }
}

TEST_F(Shipping, ARunningApplicationNeverGetsTheWinnerOfASpaceThatCameAfterADelete) {
  use_ids("[5]");
  ASSERT_TRUE(exited(tune(), 0));
  use_ids("[4, 5, 6]");
  change(R"({"default": {"variant": "right", "id": 4}})");
  const Kernel kernel = open();
  const Database database(path("results.db"));
  ASSERT_EQ(served(kernel), "5 exact");
  ASSERT_TRUE(database.best("affine", device_(), {{"n", 1000}}));
  ASSERT_TRUE(exited(cltune({"delete", "affine", "--yes"}), 0));
  use_ids("[6]");
  change(R"({"name": "other", "default": null})");
  ASSERT_TRUE(exited(tune(), 0));
  EXPECT_EQ(served(kernel, 900), "4 default");
  const auto by_name = database.best("affine", device_(), {{"n", 900}});
  EXPECT_TRUE(!by_name || by_name->get<int>("id") != 6);
}

TEST_F(Shipping, ASpaceThatIsNotStoredHasNoWinnerForADevicesHandleOrItsName) {
  ship();
  const Database database(path("shipped.db"));
  EXPECT_FALSE(database.best("absent", device_()));
  EXPECT_FALSE(database.best("absent", database.best("affine", device_()).value().device()));
}

TEST_F(Shipping, TheNearerSizeIsServedWhicheverDatabaseHasIt) {
  ship();
  use_ids("[4]");
  ASSERT_TRUE(exited(tune("affine.json", {"--set", "n=100"}), 0));
  use_ids("[4, 5]");
  EXPECT_EQ(served(application(), 800), "5 nearest_size");
  EXPECT_EQ(served(application(), 150), "4 nearest_size");
}

TEST_F(Shipping, ASizeNearATunedOneOrInATunedRangeIsNoMiss) {
  ship();
  ASSERT_TRUE(exited(tune("affine.json", {"--set", "n=100..400", "--budget", "8"}), 0));
  const auto is_tuned_at = [&](int n) {
    const std::int64_t before = count("SELECT count(*) FROM runs");
    open(KernelOptions().shipped(path("shipped.db")).on_miss(OnMiss::tune).cache(CacheMode::warm))
        .enqueue(queue_(), {{"n", n}}, {{"x", x_()}, {"y", y_()}});
    return count("SELECT count(*) FROM runs") > before;
  };
  EXPECT_FALSE(is_tuned_at(1030));
  EXPECT_FALSE(is_tuned_at(333));
  EXPECT_TRUE(is_tuned_at(700));
}

}  // namespace
}  // namespace cltune::harness
