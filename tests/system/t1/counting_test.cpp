#include "core/values.hpp"
#include "support.hpp"
#include "support/text.hpp"
#include "tuning/search_request.hpp"

namespace cltune::harness {
namespace {

class T1Counting : public T1 {
 protected:
  std::string counts() const {
    const Ran ran = check();
    EXPECT_TRUE(exited(ran, 0));
    return ran.json()["combinations"].text() + " " + ran.json()["valid"].text();
  }
};

TEST_F(T1Counting, ValuesAndConditionsFollowPython) {
  parameters_ = R"j({"Name": "WG", "Values": "[1, 2] + list(range(4, 8+1, 4))"},
                    {"Name": "b", "Values": "[2**i for i in range(3)]"},
                    {"Name": "type", "Type": "string", "Values": "['float', 'half']"},
                    {"Name": "f", "Type": "float", "Values": [0.5, 1.5]})j";
  EXPECT_EQ(counts(), "48 48");
  conditions_ = R"j({"Parameters": ["wrong"], "Expression": "2 <= WG * b <= 8"},
                    {"Expression": "3 % (WG / 4) == 0 and not (type == 'half' or f > 1)"})j";
  EXPECT_EQ(counts(), "48 7");  // WG = 1 with b = 2, 4; WG = 2 with every b; WG = 4 with b = 1, 2.
}

TEST_F(T1Counting, KeysMayHaveAnyCaseAndOlderSpellings) {
  write("old.json", R"({"configurationSpace": {"tuningParameters": [{"name": "B", "values": [32, 64, 128]}],
                                               "constraints": ["B > 32"]},
    "kernelSpecification": {"language": "OpenCL", "kernelName": "k", "kernelFile": "k.cl", "sharedMemory": null,
      "gridSize": {"x": 256}, "blockSize": {"x": "B"},
      "arguments": [{"type": "float3", "length": 256, "memoryType": "vector", "fillType": "random"},
                    {"type": "int", "memoryType": "Scalar", "value": 128}]}})");
  save();
  const Ran ran = cltune({"check", "old.json", "--json"});
  EXPECT_EQ(ran.json()["valid"].text(), "2");
  EXPECT_EQ(ran.json()["refusals"].text(), "[]");
  EXPECT_TRUE(lacks(ran.err, "ignored"));
}

TEST_F(T1Counting, ARepeatedValueCountsOnce) {
  parameters_ = R"j({"Name": "WG", "Values": "[1, 4] + list(range(4, 9, 4))"}, {"Name": "one", "Values": 3})j";
  EXPECT_EQ(counts(), "3 3");
  EXPECT_TRUE(contains(warnings(), "TuningParameters[0].Values: a value that is listed again counts once"));
}

TEST_F(T1Counting, HipIsCountedButNotRun) {
  kernel_ = R"("Language": "HIP", "KernelName": "k", "KernelFile": "absent.cu")";
  EXPECT_EQ(counts(), "2 2");
  EXPECT_EQ(check().json()["runnable"].text(), "false");
  for (const char* command : {"run", "try"}) {
    EXPECT_TRUE(refused(cltune({command, "t1.json"}), 2, "KernelSpecification.Language: the kernel is written in HIP"));
  }
}

TEST_F(T1Counting, AnIncoherentLaunchIsCountedAndEachFaultNamed) {
  sizes_ = R"("GlobalSize": {"X": 64}, "LocalSize": {"X": "1 + block_size_x"})";
  arguments_ = R"({"Type": "quad", "FillValue": 1}, {"Type": "float", "MemoryType": "Vector"})";
  EXPECT_EQ(counts(), "2 2");
  EXPECT_TRUE(contains(refusals(), "t1.json: KernelSpecification.LocalSize.X: unknown name 'block_size_x'"));
  EXPECT_TRUE(contains(refusals(), "Arguments[0].Type: unknown type 'quad'"));
  EXPECT_TRUE(contains(refusals(), "Arguments[1]: the key 'Size' is missing"));
  EXPECT_TRUE(lacks(warnings(), "ignored"));
}

TEST_F(T1Counting, AFaultFoundInPlanningNamesTheFilesOwnPlace) {
  sizes_ = R"("GlobalSize": {"X": "12 / WG"}, "LocalSize": {"X": 1})";
  EXPECT_EQ(counts(), "2 2");
  EXPECT_TRUE(contains(check().json()["refusals"][0].text(), "t1.json: KernelSpecification.GlobalSize.X: "));
  conditions_ = R"j({"Expression": "1 // (WG - 4) > 0"})j";
  EXPECT_TRUE(refused(check(), 2, "t1.json: ConfigurationSpace.Conditions[0].Expression: "));
  conditions_ = "";
  parameters_ = R"({"Name": "device", "Values": [1]})";
  EXPECT_TRUE(refused(check(), 2, "t1.json: ConfigurationSpace.TuningParameters[0]: 'device' has a meaning"));
}

TEST_F(T1Counting, NoScriptIsRun) {
  write("fill.py", "open('ran', 'w')\n");
  const std::string script = R"("FillType": "Script", "DataSource": "fill.py"})";
  arguments_ = R"({"Name": "y", "Type": "float", "Size": 4, )" + script;
  references_ = R"({"Name": "r", "TargetName": "y", )" + script;
  EXPECT_EQ(counts(), "2 2");
  const Ran ran = tune("t1.json");
  EXPECT_TRUE(refused(ran, 2, ".Arguments[0].FillType: cltune never runs a script"));
  EXPECT_TRUE(contains(ran.err, ".ReferenceArguments[0].FillType: cltune never runs a script"));
  parameters_ = R"j({"Name": "WG", "Values": "[open('ran', 'w')]"})j";
  EXPECT_TRUE(refused(check(), 2, "TuningParameters[0].Values: unknown function 'open'"));
  EXPECT_FALSE(is_file(path("ran")));
}

TEST_F(T1Counting, DefaultsAreANumberAStringOrAList) {
  parameters_ = R"({"Name": "WG", "Values": "[4, 8]", "Default": "8"}, {"Name": "a", "Values": [0, 1], "Default": [1]},
                   {"Name": "s", "Values": ["x", "y"], "Default": "y"}, {"Name": "c", "Values": [10], "Default": 1})";
  const Space space = load();
  EXPECT_EQ(to_text(space.default_parameters.value_or(Parameters())), "WG=8 a=1 c=10 s=y");
  EXPECT_EQ(join(space.parameter_names(), " "), "WG a s c");
  EXPECT_TRUE(contains(warnings(), "[3].Default: 1 is not among the Values, so the only value is the default"));
}

TEST_F(T1Counting, DefaultsThatAreNoValidConfigurationAreDropped) {
  parameters_ = R"({"Name": "WG", "Values": "[4, 8]", "Default": 16})";
  EXPECT_FALSE(load().default_parameters);
  EXPECT_TRUE(contains(warnings(), "Default: 16 is not among the Values"));
  parameters_ = R"({"Name": "WG", "Values": "[4, 8]", "Default": 4})";
  conditions_ = R"({"Expression": "WG > 4"})";
  EXPECT_EQ(counts(), "2 1");
  EXPECT_TRUE(contains(warnings(), "Conditions[0].Expression: the Defaults break this condition"));
}

TEST_F(T1Counting, WhatIsIgnoredIsNamed) {
  sizes_ += R"(, "SharedMemory": 49152, "Stream": null, "Profiling": false, "Device": {"DeviceId": 1})";
  arguments_ = R"({"Type": "float", "Size": 4, "FillType": "Random", "RandomSeed": 7})";
  rest_ = R"("General": {"FormatVersion": 1, "OutputFile": "out"}, "Search": {"Name": "MCMC"},
             "Budget": [{"Type": "ConfigurationCount", "BudgetValue": 0}])";
  EXPECT_TRUE(contains(warnings(),
                       "these keys are ignored: KernelSpecification.Device, "
                       "KernelSpecification.Arguments[].RandomSeed, General.OutputFile\n"));
  EXPECT_TRUE(contains(warnings(), "KernelSpecification.SharedMemory: it is ignored"));
  EXPECT_TRUE(contains(warnings(), "Search: cltune has no strategy like 'MCMC'; it is ignored"));
  EXPECT_TRUE(contains(warnings(), "Budget[0].BudgetValue: expected 1 or more configurations"));
}

class T1Budget : public T1 {
 protected:
  std::string apply(std::optional<std::uint64_t> valid = 100) {
    std::string note;
    options_.audience.note = [&](const Diagnostic& message) { note = message.render(FrontEnd::library); };
    apply_search_request(load().search, valid, options_);
    return note;
  }

  RunOptions options_;
};

TEST_F(T1Budget, TheTightestLimitsAndTheSearchAreTaken) {
  EXPECT_EQ(apply(), "");
  rest_ = R"("Search": {"Name": "Random"}, "Budget": [{"Type": "ConfigurationCount", "BudgetValue": 20},
    {"Type": "ConfigurationFraction", "BudgetValue": 0.07}, {"Type": "TuningDuration", "BudgetValue": 1.5}])";
  EXPECT_EQ(apply(), "Using options.budget 7 options.time 1.5 options.strategy random, as the file asks.");
  EXPECT_EQ(options_.budget, 7U);
  EXPECT_EQ(options_.time, std::chrono::duration<double>(1.5));
  EXPECT_EQ(options_.strategy, "random");
}

TEST_F(T1Budget, OptionsComeFirst) {
  rest_ = R"("Search": {"Name": "Random"}, "Budget": {"Type": "ConfigurationCount", "BudgetValue": 20})";
  options_.time.emplace(3);
  EXPECT_EQ(apply(), "Using options.strategy random, as the file asks. The options given replace the file's Budget.");
  options_.time.reset();
  options_.strategy = "exhaustive";
  EXPECT_TRUE(contains(apply(), "options.strategy replaces the file's Search"));
  EXPECT_FALSE(options_.budget);
  options_.strategy = "model";
  apply();
  EXPECT_EQ(options_.budget, 20U);
  EXPECT_EQ(options_.strategy, "model");
}

TEST_F(T1Budget, WhatNeedsACountIsSetAsideWithoutOne) {
  rest_ = R"("Search": {"Name": "Deterministic"}, "Budget": {"Type": "ConfigurationFraction", "BudgetValue": 0.5})";
  EXPECT_EQ(occurrences(apply(std::nullopt), "is ignored"), 2U);
  EXPECT_FALSE(options_.budget);
  EXPECT_EQ(options_.strategy, "");
}

}  // namespace
}  // namespace cltune::harness
