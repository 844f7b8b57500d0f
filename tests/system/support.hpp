#pragma once

#include <gtest/gtest.h>
#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "platform/files.hpp"
#include "support/json.hpp"

/// What the system tests share: a sandbox in which they run the built program on PoCL.
namespace cltune::harness {

using Words = std::vector<std::string>;

/// A part of what a command printed as JSON. Asking for what is not there throws, and so fails the test.
class Printed {
 public:
  explicit Printed(Json json) : json_(std::move(json)) {}

  Printed operator[](const std::string& key) const;
  Printed operator[](std::size_t index) const { return items().at(index); }
  std::vector<Printed> items() const;
  std::size_t size() const { return items().size(); }

  /// A string's contents, or anything else as JSON on one line: "true", "null", "[1,2]".
  std::string text() const;
  double number() const;

 private:
  Json json_;
};

/// How a program ended.
struct Ran {
  int code = 0;  ///< The exit code, or minus the signal that ended it.
  std::string out;
  std::string err;

  /// Standard output, which must be JSON and nothing else.
  Printed json() const;
};

/// For EXPECT_TRUE. Each shows the whole text when it fails.
::testing::AssertionResult contains(const std::string& text, const std::string& part);
::testing::AssertionResult lacks(const std::string& text, const std::string& part);
::testing::AssertionResult exited(const Ran& ran, int code);

/// It exited with `code`, printed no result, and has `message` on standard error.
::testing::AssertionResult refused(const Ran& ran, int code, const std::string& message);

std::size_t occurrences(const std::string& text, const std::string& part);

/// Waits until `condition` holds. False if it still does not after a minute.
bool eventually(const std::function<bool()>& condition);

/// Whether all that this process started, directly or not, has ended or is about to. Kills what has not.
bool no_process_is_left();

/// A file of this checkout, such as "search_spaces/sum.json".
std::string project_file(const std::string& path);

/// Ends the test as skipped, from any depth. scripts/test shows the reason.
[[noreturn]] void skip(const std::string& reason);

/// A Python interpreter that can import these modules ("numpy, jsonschema"). Skips the test if there is none.
std::string python_with(const std::string& modules);

using Variables = std::map<std::string, std::string>;

/// Where and how programs are started.
struct Surroundings {
  std::string folder;
  Variables environment;
  bool terminal = false;      ///< Standard error is a pseudo-terminal.
  bool unprivileged = false;  ///< If the tests run as root, the program runs as nobody.
};

/// A running program, which leads a process group as it would under a shell.
class Child {
 public:
  /// The first word is the program's path.
  Child(const Words& command, const Surroundings& surroundings);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// Its standard error so far.
  const std::string& err();

  /// Signals its process group, as a terminal does.
  void signal(int number) const;

  /// Waits for its end.
  Ran finish();

 private:
  pid_t id_ = -1;
  Descriptor out_;
  Descriptor err_;
  Ran ran_;
};

/// What runs a test's kernels.
enum class Target : std::uint8_t {
  pocl,
  stand_in,  ///< NVRTC, and the driver of cuda_stand_in/, which interprets what that compiles.
  card,      ///< NVRTC and NVIDIA's driver. Such a test has the label `gpu`, and must neither hang nor write wildly.
};

/// A temporary current folder that holds the files of cases/, with a database and a binary cache of its own. PoCL is
/// its only OpenCL driver. A test fails if it leaves a process behind.
class Sandbox : public ::testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  /// Gives this process the sandbox's environment until the test ends. Its current folder stays, so that a test shows
  /// whether a space's files are found from elsewhere.
  void enter();

  std::string path(const std::string& name) const;
  std::string read(const std::string& name) const;
  void write(const std::string& name, const std::string& text) const;

  /// Replaces the first `from` in a file.
  void edit(const std::string& name, const std::string& from, const std::string& to) const;

  /// Replaces top-level keys of a space's file with those of the JSON object `changes`. A null removes its key.
  void change(const std::string& changes, const std::string& space = "affine.json") const;

  /// Makes affine.json try these kernels of affine.cl, in this order.
  void use_variants(const Words& kernels) const;

  /// For CUDA, the sandbox's kernels and spaces are translated, and so is each that is written later.
  void use_target(Target target);

  /// Registers Oclgrind as a second driver. Skips the test if it is not installed.
  void add_oclgrind() const;

  /// Puts driver_stub.cpp between the program and the driver, with one of its faults or none.
  void use_stub(const std::string& fault = "");

  /// What the stub has seen: a line for each launch, such as "launch right", and for each build and map.
  std::string driver_calls() const;

  Child start(const Words& arguments) const;
  Ran cltune(const Words& arguments) const;

  /// Runs another program here. The first word is its path.
  Ran execute(const Words& command) const;

  /// `run SPACE --cache warm --json`, and then `flags`.
  Ran tune(const std::string& space = "affine.json", const Words& flags = {}) const;

  /// `try SPACE --cache warm --json`, and then `words`.
  Ran trial(const std::string& space = "affine.json", const Words& words = {}) const;

  /// The rows of `results NAME --json`, by their value of one parameter.
  std::map<std::string, Printed> results_by(const std::string& parameter, const std::string& name = "affine") const;

  /// The integer that a query on the database gives.
  std::int64_t count(const std::string& sql) const;

  Surroundings surroundings_;
  Target target_ = Target::pocl;

 private:
  TemporaryFolder folder_;
  std::optional<Variables> outside_;
};

}  // namespace cltune::harness

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define CLTUNE_TEST_ON(Suite, Name, target) \
  TEST_F(Suite, Name) {                     \
    use_target(target);                     \
    body();                                 \
  }

/// Like TEST_F, for a test that runs in CUDA, on the stand-in and on a card.
#define TEST_IN_CUDA(Fixture, Name)                           \
  struct Fixture##_##Name : Fixture {                         \
    void body();                                              \
  };                                                          \
  CLTUNE_TEST_ON(Fixture##_##Name, StandIn, Target::stand_in) \
  CLTUNE_TEST_ON(Fixture##_##Name, Card, Target::card)        \
  void Fixture##_##Name::body()

/// The same for one that is written for OpenCL, and runs there too.
#define TEST_IN_EACH_LANGUAGE(Fixture, Name)                  \
  struct Fixture##_##Name : Fixture {                         \
    void body();                                              \
  };                                                          \
  CLTUNE_TEST_ON(Fixture##_##Name, OpenCL, Target::pocl)      \
  CLTUNE_TEST_ON(Fixture##_##Name, StandIn, Target::stand_in) \
  CLTUNE_TEST_ON(Fixture##_##Name, Card, Target::card)        \
  void Fixture##_##Name::body()
// NOLINTEND(bugprone-macro-parentheses)
