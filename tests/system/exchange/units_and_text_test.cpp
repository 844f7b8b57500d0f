#include <filesystem>

#include "files.hpp"

namespace cltune::harness {
namespace {

class ImportedData : public Sandbox {
 protected:
  double imported_ms(const std::string& text) {
    write("file.json", text);
    const std::string name = "space" + std::to_string(++files_);
    EXPECT_TRUE(exited(cltune({"import", "file.json", "--name", name, "--device", "X"}), 0));
    return cltune({"best", name, "--device", "X", "--json"}).json()["time_ms"].number();
  }

  static std::string t4(const std::string& top, const std::string& measurement) {
    return "{" + top + R"("results": [{"configuration": {"W": 1}, "invalidity": "correct", "objectives": ["kernel"],
      "times": {"runtimes": [250]}, "measurements": [)" +
           measurement + "]}]}";
  }

  int files_ = 0;
};

TEST_F(ImportedData, EveryStatedUnitCounts) {
  EXPECT_DOUBLE_EQ(imported_ms(t4("", R"({"name": "TotalDuration", "value": 250, "unit": "Microseconds"})")), 0.25);
  EXPECT_EQ(count("SELECT count(*) FROM samples WHERE time_ms != 0.25"), 0);
  EXPECT_DOUBLE_EQ(imported_ms(t4("", R"({"name": "kernel", "value": 0.25, "unit": "s"})")), 250);
  EXPECT_EQ(count("SELECT count(*) FROM samples WHERE time_ms = 250"), 1);
  EXPECT_DOUBLE_EQ(imported_ms(t4("", R"({"name": "kernel", "value": 7, "unit": "J"})")), 250);
  EXPECT_DOUBLE_EQ(imported_ms(t4(R"("Metadata": {"TimeUnit": "Nanoseconds"},)", "")), 0.00025);
}

TEST_F(ImportedData, KttsOwnLayoutIsRead) {
  write("ktt.json", R"({"Metadata": {"Device": "Example GPU", "TimeUnit": "Microseconds"}, "Results": [
    {"KernelName": "scale", "Status": "Ok", "TotalDuration": 250.0, "Configuration": [{"Name": "W", "Value": 4}]},
    {"KernelName": "scale", "Status": "ValidationFailed", "TotalDuration": 1.0, "Configuration": [{"Name": "W", "Value": 8}]}]})");
  ASSERT_TRUE(exited(cltune({"import", "ktt.json"}), 0));
  const auto rows = results_by("W", "scale");
  EXPECT_DOUBLE_EQ(rows.at("4")["time_ms"].number(), 0.25);
  EXPECT_EQ(rows.at("8")["status"].text(), "wrong_result");
  edit("ktt.json", "scale", "other");
  EXPECT_TRUE(refused(cltune({"import", "ktt.json"}), 2, "Results[1]: a second kernel's results begin here"));
}

TEST_F(ImportedData, ControlCharactersNeverReachTheTerminal) {
  write("e.json", R"({"device_name": "A100", "kernel_name": "k", "problem_size": [1], "tune_params_keys": ["a"],
                      "cache": {"0": {"a": "\u001b[2J\u009b\nforged", "time": 1}}})");
  for (const Words& words :
       {Words{"import", "e.json"}, Words{"best", "k", "--device", "A100"}, Words{"results", "k"}}) {
    const Ran ran = cltune(words);
    EXPECT_TRUE(contains(ran.out, R"(\u001b[2J\u009b\u000aforged)")) << words[0];
    for (const char* raw : {"\x1b", "\xc2\x9b", "\nforged"}) EXPECT_TRUE(lacks(ran.out + ran.err, raw)) << words[0];
  }
  EXPECT_EQ(cltune({"results", "k", "--json"}).json()[0]["parameters"]["a"].text(), "\x1b[2J\xc2\x9b\nforged");
}

TEST_F(ImportedData, AFileOverTheLimitIsRefused) {
  write("big.json", "");
  std::filesystem::resize_file(path("big.json"), (1U << 30) + 1);
  EXPECT_TRUE(refused(cltune({"import", "big.json"}), 2, "larger than the limit of 1 GiB"));
}

}  // namespace
}  // namespace cltune::harness
