#include <filesystem>
#include <regex>

#include "support/text.hpp"
#include "tests/system/support.hpp"

namespace cltune::harness {
namespace {

namespace fs = std::filesystem;

const Words quick_sum{"run", "sum", "--set", "n=1000", "--budget", "2", "--cache", "warm", "--json"};

class Examples : public Sandbox {
 protected:
  Ran shell(const std::string& script, Words arguments = {}) const {
    arguments.insert(arguments.begin(), {"/bin/sh", "-ec", script, "sh"});
    return execute(arguments);
  }

  // An example that is given N loads the stored winner of sum, and gets the right sum with it.
  void expect_loads_the_winner(Words command) const {
    const Printed winner = cltune({"best", "sum", "--set", "n=1000", "--json"}).json()["parameters"];
    command.emplace_back("1001");
    const Ran ran = execute(command);
    EXPECT_TRUE(exited(ran, 0));
    EXPECT_TRUE(contains(ran.out, "match   nearest_size"));
    EXPECT_TRUE(contains(ran.out, "local_size=" + winner["local_size"].text() + " pattern=" + winner["pattern"].text() +
                                      " workgroups=" + winner["workgroups"].text()));
    EXPECT_TRUE(contains(ran.out, "sum     3003,"));
  }

  void expect_tunes(const std::string& program, const std::string& spaces) const {
    const Ran ran = execute({program, spaces + "/saxpy.json", "1000", "1"});
    EXPECT_TRUE(exited(ran, 0));
    EXPECT_TRUE(contains(ran.err, "1/1 ok"));
    EXPECT_TRUE(contains(ran.out, "winner"));
  }
};

TEST_F(Examples, InCAndCppLoadTheWinnerOnceThereIsOne) {
  EXPECT_TRUE(refused(execute({EXAMPLES_FOLDER "/load_winner"}), 1, "cltune run"));
  EXPECT_TRUE(refused(execute({EXAMPLES_FOLDER "/load_winner_c"}), 1, "cltune run"));
  ASSERT_TRUE(exited(cltune(quick_sum), 0));
  expect_loads_the_winner({EXAMPLES_FOLDER "/load_winner"});
  expect_loads_the_winner({EXAMPLES_FOLDER "/load_winner_c"});
}

TEST_F(Examples, InPythonLoadsTheWinner) {
  surroundings_.environment["PATH"].insert(0, PROGRAM_FOLDER ":");
  surroundings_.environment["XDG_CACHE_HOME"] = path("python-cache");
  ASSERT_TRUE(exited(cltune(quick_sum), 0));
  expect_loads_the_winner({python_with("numpy, pyopencl"), project_file("examples/load_winner.py")});
}

TEST_F(Examples, TuneWithAFunctionAsTheReference) {
  expect_tunes(EXAMPLES_FOLDER "/tune_saxpy", project_file("search_spaces"));
}

using Libraries = Examples;

TEST_F(Libraries, ExportOnlyThePublicApi) {
  const std::regex is_public(R"(cltune_\w+|cltune::(to_string|(Database|Tuner|Winner)::[~=\w]+)[(\[].*|)"
                             R"([a-z ]+ for cltune::(\w*Error|ReferenceBuffers))");
  for (const char* library : {RUNTIME_LIBRARY, TUNER_LIBRARY}) {
    const Ran ran = shell(R"(nm --dynamic --defined-only --demangle "$1" | cut -d' ' -f3- | cut -c-100)", {library});
    EXPECT_TRUE(contains(ran.out, "cltune::to_string("));
    for (const auto& symbol : split(trim(ran.out), '\n')) EXPECT_TRUE(std::regex_match(symbol, is_public)) << symbol;
  }
}

TEST_F(Libraries, NeedNoSpdlogAndTheProgramNeedsNeither) {
  const auto needs = [&](const std::string& file) { return shell(R"(readelf -d "$1" | grep NEEDED)", {file}).out; };
  for (const std::string file : {RUNTIME_LIBRARY, TUNER_LIBRARY, PROGRAM_FOLDER "/cltune"}) {
    EXPECT_TRUE(contains(needs(file), "libc.so"));
    EXPECT_TRUE(lacks(needs(file), file.ends_with("/cltune") ? "libcltune" : "spdlog"));
  }
}

// An installation that was moved afterwards, so that no path from then can serve.
class Installation : public Examples {
 protected:
  void SetUp() override {
    Examples::SetUp();
    surroundings_.environment.erase("DESTDIR");
    ASSERT_TRUE(exited(execute({CMAKE, "--install", BUILD_FOLDER, "--config", CONFIG, "--prefix", path("first")}), 0));
    fs::rename(path("first"), path("prefix"));
  }

  Ran installed(Words arguments) const {
    arguments.insert(arguments.begin(), path("prefix/bin/cltune"));
    return execute(arguments);
  }

  // Builds a project in build/, with the compilers and flags that built the libraries.
  Ran build(const std::string& project) const {
    return shell(R"sh(export CC="$4" CFLAGS="$5" CXX="$6" CXXFLAGS="$7"
                      "$1" -G "$2" -S "$3" -B build -DCMAKE_PREFIX_PATH="$(pwd)/prefix"
                      "$1" --build build)sh",
                 {CMAKE, GENERATOR, project, C_COMPILER, C_FLAGS, CXX_COMPILER, CXX_FLAGS});
  }

  std::string spaces() const { return absolute_path(path("prefix/share/cltune/search_spaces")); }
};

TEST_F(Installation, FindsAShippedSpaceUnlessTheFolderHasItsOwn) {
  for (const char* name : {"sum", "sum.json", "search_spaces/sum.json"}) {
    const Ran ran = installed({"check", name});
    EXPECT_TRUE(exited(ran, 0));
    EXPECT_TRUE(contains(ran.err, spaces() + "/sum.json"));
  }
  EXPECT_TRUE(contains(installed({"try", "sum", "--set", "n=100", "--cache", "warm"}).err, spaces() + "/sum.json"));
  EXPECT_TRUE(refused(installed({"check", "smu"}), 2, "did you mean 'sum'?"));
  EXPECT_TRUE(refused(installed({"check", "mine/sum.json"}), 2, "mine/sum.json: no such file"));

  change(R"({"name": "mine"})");
  write("sum.json", read("affine.json"));
  for (const char* name : {"sum", "sum.json"}) {
    EXPECT_EQ(installed({"check", name, "--json"}).json()["space"].text(), "mine");
  }
}

TEST_F(Installation, KeepsThePathsBetweenSpacesKernelsDocsAndExamples) {
  for (const char* file : {"../kernels/sum.cl", "../docs/space.schema.json", "../examples/load_winner.py"}) {
    EXPECT_TRUE(is_file(spaces() + "/" + file)) << file;
  }
}

TEST_F(Installation, ServesASeparateCMakeProject) {
  ASSERT_TRUE(exited(build("prefix/share/cltune/examples"), 0));
  ASSERT_TRUE(exited(installed(quick_sum), 0));
  expect_loads_the_winner({path("build/load_winner")});
  expect_tunes(path("build/tune_saxpy"), spaces());

  // The worker is found one folder further up too, as from lib/x86_64-linux-gnu.
  fs::create_directories(path("prefix/lib/multiarch"));
  fs::copy_file(path("prefix/" LIBDIR "/libcltune_tuner.so.1"), path("prefix/lib/multiarch/libcltune_tuner.so.1"));
  fs::remove(path("prefix/" LIBDIR "/libcltune_tuner.so.1"));
  surroundings_.environment["LD_LIBRARY_PATH"] = path("prefix/lib/multiarch");
  expect_tunes(path("build/tune_saxpy"), spaces());
}

TEST_F(Installation, ServesAProjectInCAlone) {
  write("project/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.22)
    project(plain LANGUAGES C)
    find_package(cltune 0.1 REQUIRED COMPONENTS runtime)
    add_executable(plain ${cltune_DATA_DIR}/examples/load_winner.c)
    target_link_libraries(plain PRIVATE cltune::runtime OpenCL))");
  ASSERT_TRUE(exited(build("project"), 0));
  ASSERT_TRUE(exited(installed(quick_sum), 0));
  expect_loads_the_winner({path("build/plain")});
}

TEST_F(Installation, ServesStrictC99ThroughPkgConfig) {
  surroundings_.environment["PKG_CONFIG_PATH"] = "prefix/" LIBDIR "/pkgconfig";
  surroundings_.environment["LD_LIBRARY_PATH"] = path("prefix/" LIBDIR);
  ASSERT_TRUE(exited(shell(R"("$1" $2 -std=c99 -pedantic-errors prefix/share/cltune/examples/load_winner.c -o plain \
                              $(pkg-config --cflags --libs cltune-runtime OpenCL))",
                           {C_COMPILER, C_FLAGS}),
                     0));
  ASSERT_TRUE(exited(installed(quick_sum), 0));
  expect_loads_the_winner({path("plain")});
  EXPECT_TRUE(contains(shell("pkg-config --libs cltune-tuner").out, "-lcltune_tuner"));
}

}  // namespace
}  // namespace cltune::harness
