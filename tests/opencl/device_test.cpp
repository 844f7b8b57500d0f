#include <filesystem>

#include "device/binary_cache.hpp"
#include "device/signature.hpp"
#include "platform/host.hpp"
#include "runners/workers/build_pool.hpp"
#include "tests/fixtures.hpp"
#include "worker/flush_size.hpp"

namespace cltune::test {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

DeviceInfo listed(DeviceInfo device, std::uint32_t platform, std::uint32_t index) {
  device.address = {platform, index};
  return device;
}

std::vector<DeviceInfo> host_devices() {
  DeviceInfo simulator = gpu("Oclgrind Simulator");
  simulator.type = DeviceType::simulator;
  return {listed(simulator, 0, 0), listed(cpu("Portable cpu-9"), 1, 0), listed(gpu("Acme RX 4090 Ti"), 2, 0),
          listed(gpu("Acme RX 4090"), 2, 1)};
}

std::string picked(const std::string& selector, const std::vector<DeviceInfo>& devices = host_devices()) {
  const auto device = select_device(devices, selector);
  return device ? device->name : "none";
}

TEST(SelectDevice, PrefersARealGpuOnAnyPlatformAndThenTheCpu) {
  auto devices = host_devices();
  EXPECT_EQ(picked("", devices), "Acme RX 4090 Ti");
  devices.resize(2);
  EXPECT_EQ(picked("", devices), "Portable cpu-9");
  EXPECT_EQ(picked("gpu", devices), "none");
  devices.resize(1);
  EXPECT_EQ(picked("", devices), "Oclgrind Simulator");
  EXPECT_EQ(picked("", {}), "none");
}

TEST(SelectDevice, TakesAnIndexAnAddressOrAType) {
  EXPECT_EQ(picked("1"), "Portable cpu-9");
  EXPECT_EQ(picked("2:1"), "Acme RX 4090");
  EXPECT_EQ(picked(" CPU "), "Portable cpu-9");
  EXPECT_EQ(picked("2:2"), "none");
}

TEST(SelectDevice, AnIndexThatMissesIsNotTakenForPartOfAName) { EXPECT_EQ(picked("4"), "none"); }

TEST(SelectDevice, TakesPartOfANameOrOfAPlatformInAnyCase) {
  EXPECT_EQ(picked("4090 TI"), "Acme RX 4090 Ti");
  EXPECT_EQ(picked("portable opencl"), "Portable cpu-9");
  EXPECT_EQ(picked("radeon"), "none");
}

TEST(SelectDevice, KnowsPoclByItsShortName) {
  auto devices = host_devices();
  EXPECT_EQ(picked("PoCL", devices), "none");
  devices[1].platform = "Portable Computing Language";
  EXPECT_EQ(picked("PoCL", devices), "Portable cpu-9");
  EXPECT_EQ(select_devices(devices, "all:pocl").size(), 1U);
}

TEST(SelectDevice, AWholeNameBeatsALongerOneThatHoldsIt) { EXPECT_EQ(picked("acme rx 4090"), "Acme RX 4090"); }

TEST(SelectDevice, APartThatFitsTwoModelsIsRefusedButTwinsAreNot) {
  EXPECT_TRUE(refuses([] { picked("4090"); }, "could be 'Acme RX 4090 Ti' or 'Acme RX 4090'"));
  EXPECT_EQ(picked("g1", {listed(gpu(), 0, 0), listed(gpu(), 0, 1)}), "Acme G1");
}

TEST(SelectDevice, ADeviceThatIsOnlyStoredHasNoIndexAndYieldsToOneThatIsPresent) {
  const std::vector devices{listed(gpu("Acme G1"), 0, 0), gpu("Acme G2")};
  EXPECT_EQ(picked("1", devices), "none");
  EXPECT_EQ(picked("acme", devices), "Acme G1");
  EXPECT_EQ(picked("g2", devices), "Acme G2");
}

// The mismatch, if any, of passing `argument` for `declaration`, in a plan whose only buffer has the type `buffer`.
std::string mismatch(const Declaration& declaration, const Argument& argument, const char* buffer = "float") {
  return explain_mismatch({"k", 1, {declaration}}, {.kernel = "k", .arguments = {argument}},
                          {{"x", must(parse_element_type(buffer)), 16}})
      .value_or("");
}

ValueArgument value(const char* type, char every_byte = 1) {
  const ElementType element = must(parse_element_type(type));
  return {element, std::string(element.bytes(), every_byte)};
}

TEST(Signature, AWrongCountShowsTheDeclarations) {
  const Signature signature{"k", 2, {{"x", "float*", AddressSpace::global}, {"n", "uint"}}};
  EXPECT_EQ(must(explain_mismatch(signature, {.kernel = "k", .arguments = {value("uint")}}, {})),
            "k(global float* x, uint n) takes 2 arguments, but 'args' lists 1");
}

TEST(Signature, OnlyTheCountIsCheckedWhereTheDriverTellsNoMore) {
  const StepPlan step{.kernel = "k", .arguments = {value("uint")}};
  EXPECT_FALSE(explain_mismatch({"k", 1, {}}, step, {}));
  EXPECT_TRUE(explain_mismatch({"k", 2, {}}, step, {}));
}

TEST(Signature, AValueMustHaveTheDeclaredType) {
  EXPECT_EQ(mismatch({"n", "int"}, value("float")),
            R"(k declares 'int n', but args[0] is a value of type float; write {"int": ...})");
  EXPECT_TRUE(holds(mismatch({"n", "unsigned int"}, value("ulong")), R"(write {"uint": ...})"));
  EXPECT_TRUE(holds(mismatch({"v", "float4"}, value("float")), R"(write {"float4": ...})"));
  EXPECT_EQ(mismatch({"v", "float4"}, value("float4")), "");
}

TEST(Signature, TheOtherSignPassesWhereTheNumberStaysTheSame) {
  EXPECT_EQ(mismatch({"n", "uint"}, value("int")), "");
  EXPECT_NE(mismatch({"n", "uint"}, value("int", '\xff')), "");
}

TEST(Signature, APointerMaySeeABufferAtAnotherWidthButNotAsAnotherType) {
  const auto pointer = [](const char* type) { return Declaration{"p", type, AddressSpace::global}; };
  for (const char* type : {"float*", "float4*", "uchar*", "real_t*"}) {
    EXPECT_EQ(mismatch(pointer(type), BufferArgument{}), "") << type;
  }
  EXPECT_EQ(mismatch(pointer("ushort*"), BufferArgument{}, "half"), "");
  EXPECT_TRUE(holds(mismatch(pointer("int*"), BufferArgument{}), "the float buffer 'x'; give a buffer of type int"));
  EXPECT_TRUE(holds(mismatch(pointer("double*"), BufferArgument{}), "give a buffer of type double"));
}

TEST(Signature, TheWrongKindOfArgumentGetsWhatToWriteInstead) {
  EXPECT_TRUE(holds(mismatch({"t", "float*", AddressSpace::local}, BufferArgument{}), R"(write {"local": bytes})"));
  EXPECT_TRUE(holds(mismatch({"p", "float*", AddressSpace::constant}, LocalArgument{4}), "give a buffer's name"));
  EXPECT_TRUE(holds(mismatch({"n", "uint"}, BufferArgument{}), R"(write {"uint": ...})"));
  EXPECT_TRUE(holds(mismatch({"m", "image2d_t", AddressSpace::global}, BufferArgument{}), "'image'"));
}

TEST(BinaryCache, TheKeyCoversDeviceDriverSourceAndOptions) {
  const std::string key = program_key(gpu(), "source", {"-D A=1"});
  EXPECT_EQ(program_key(listed(gpu(), 1, 1), "source", {"-D A=1"}), key);
  EXPECT_NE(program_key(gpu("Acme G2"), "source", {"-D A=1"}), key);
  EXPECT_NE(program_key(gpu("Acme G1", "2.0"), "source", {"-D A=1"}), key);
  EXPECT_NE(program_key(gpu(), "edited", {"-D A=1"}), key);
  EXPECT_NE(program_key(gpu(), "source", {"-D A=2"}), key);
}

TEST(BinaryCache, WhatOneStoresAnotherLoads) {
  const Folder folder;
  const std::string binary("a\0\r\nb", 5);
  BinaryCache(folder.path("new/cache")).store("key", binary);
  const BinaryCache other(folder.path("new/cache"));
  EXPECT_EQ(must(other.load("key")), binary);
  EXPECT_FALSE(other.load("other"));
}

TEST(BinaryCache, ADamagedEntryIsAMiss) {
  const Folder folder;
  BinaryCache cache(folder.path(""));
  cache.store("key", "binary");
  const std::string whole = folder.read("key.clbin");
  for (std::size_t at = 0; at < whole.size(); ++at) {
    folder.write("key.clbin", whole.substr(0, at));
    EXPECT_FALSE(cache.load("key")) << at;
    folder.write("key.clbin", std::string(whole).replace(at, 1, "?"));
    EXPECT_FALSE(cache.load("key")) << at;
  }
  cache.store("key", "binary");
  EXPECT_TRUE(cache.load("key"));
}

TEST(BinaryCache, WithNoUsableFolderEverythingIsAMiss) {
  const Folder folder;
  for (const std::string& path : {std::string(), folder.write("file", "") + "/cache"}) {
    BinaryCache cache(path);
    cache.store("key", "binary");
    EXPECT_FALSE(cache.has("key"));
  }
}

TEST(BinaryCache, MakesRoomByRemovingOnlyItsOwnEntryThatWasUsedLongestAgo) {
  const Folder folder;
  BinaryCache cache(folder.path(""), 2500);
  const std::string first = program_key(gpu(), "1", {});
  const std::string second = program_key(gpu(), "2", {});
  const std::string third = program_key(gpu(), "3", {});
  const std::string binary(1000, 'b');
  cache.store(first, binary);
  cache.store(second, binary);
  const auto now = fs::file_time_type::clock::now();
  fs::last_write_time(folder.write("mine.clbin", binary), now - 3h);
  fs::last_write_time(folder.path(first + ".clbin"), now - 2h);
  fs::last_write_time(folder.path(second + ".clbin"), now - 1h);
  EXPECT_TRUE(cache.load(first));
  cache.store(third, binary);
  EXPECT_TRUE(cache.has(first));
  EXPECT_FALSE(cache.has(second));
  EXPECT_TRUE(cache.has(third));
  EXPECT_TRUE(is_file(folder.path("mine.clbin")));
}

TEST(Builders, NoneStartForAFewBuildsOrForQuickOnes) {
  EXPECT_EQ(builders_wanted(0, 1s, 16, DeviceType::gpu), 0U);
  EXPECT_EQ(builders_wanted(2, 1s, 16, DeviceType::gpu), 0U);
  EXPECT_EQ(builders_wanted(50, 1ms, 16, DeviceType::gpu), 0U);
}

TEST(Builders, GrowWithTheWorkButLeaveACoreToMeasure) {
  EXPECT_EQ(builders_wanted(20, 150ms, 16, DeviceType::gpu), 7U);
  EXPECT_EQ(builders_wanted(3, 60s, 16, DeviceType::gpu), 2U);
  EXPECT_EQ(builders_wanted(1000, 1s, 16, DeviceType::gpu), 15U);
  EXPECT_EQ(builders_wanted(1000, 1s, 1, DeviceType::gpu), 0U);
}

TEST(Builders, OnACpuDeviceNeedSeveralCores) {
  EXPECT_EQ(builders_wanted(1000, 1s, 2, DeviceType::cpu), 0U);
  EXPECT_EQ(builders_wanted(1000, 1s, 8, DeviceType::cpu), 8U);
}

TEST(FlushSize, TheLastLevelCacheIsSummedOverItsCopies) {
  const Folder cpus;
  const auto add = [&](const std::string& cache, const char* level, const char* cores, const char* size) {
    cpus.write(cache + "/level", level);
    cpus.write(cache + "/shared_cpu_list", cores);
    cpus.write(cache + "/size", size);
  };
  EXPECT_EQ(last_level_cache_bytes(cpus.path("")), 0U);
  add("cpu0/cache/index2", "2\n", "0\n", "512K\n");
  add("cpu0/cache/index3", "3\n", "0-1\n", "98304K\n");
  add("cpu1/cache/index3", "3\n", "0-1\n", "98304K\n");
  add("cpu2/cache/index3", "3\n", "2-3\n", "32768K\n");
  EXPECT_EQ(last_level_cache_bytes(cpus.path("")), 128U << 20);
}

TEST(FlushSize, IsTwiceTheCacheThatDriversUnderstate) {
  const auto mebibytes = [](DeviceInfo device, std::uint64_t host_cache_bytes) {
    device.limits.global_mem_cache_size = 512 << 10;
    device.limits.global_mem_size = std::uint64_t{64} << 30;
    return flush_bytes(device, host_cache_bytes) >> 20;
  };
  DeviceInfo amd = gpu();
  amd.vendor = "Advanced Micro Devices, Inc.";
  EXPECT_EQ(mebibytes(gpu(), 0), 256U);
  EXPECT_EQ(mebibytes(amd, 0), 512U);
  EXPECT_EQ(mebibytes(cpu(), 0), 32U);
  EXPECT_EQ(mebibytes(cpu(), 128 << 20), 256U);
}

TEST(SelectDevices, TakesListsTypesAndNames) {
  std::vector<DeviceInfo> devices{cpu("Acme C1, rev 2"), gpu("Acme G1"), gpu("Acme G1"), gpu("Other G2")};
  for (std::uint32_t k = 0; k < devices.size(); ++k) devices[k].address = {0, k};
  const auto picks = [&](const char* selectors, bool widen = false) {
    std::string indices;
    for (const auto& device : select_devices(devices, selectors, widen))
      indices += std::to_string(must(device.address).device);
    return indices;
  };
  EXPECT_EQ(picks(""), "1");
  EXPECT_EQ(picks("ALL"), "0123");
  EXPECT_EQ(picks("all:gpu"), "123");
  EXPECT_EQ(picks("3, all:g1,0:1"), "312");
  EXPECT_EQ(picks("c1, rev"), "0");
  EXPECT_EQ(picks("1,7"), "");
  EXPECT_EQ(picks("", true), "123");
  EXPECT_EQ(picks("g1", true), "12");
  EXPECT_EQ(picks("2", true), "2");
  EXPECT_EQ(picks(describe(devices[3]).c_str()), "3");
  EXPECT_EQ(picks(describe(devices[1]).c_str(), true), "12");
  for (std::uint32_t k = 0; k < devices.size(); ++k)
    EXPECT_EQ(picks(portable_selector(devices[k], k).c_str(), true), std::to_string(k));
}

}  // namespace
}  // namespace cltune::test
