#include "formats/table.hpp"

#include "core/values.hpp"
#include "tests/fixtures.hpp"

namespace cltune::test {
namespace {

using namespace std::string_literals;

Strings rows_of(const std::string& bytes) {
  const Folder folder;
  Strings rows;
  for (const auto& row : formats::read_table(folder.write("t.csv", bytes))) {
    rows.push_back(to_text(row.parameters) + " -> " + (row.objective ? to_text(Value(*row.objective)) : "failed"));
  }
  return rows;
}

// One stored block, which needs no compressor.
std::string gzipped(const std::string& text) {
  const auto little_endian = [](std::size_t number, int bytes) {
    std::string spelt;
    for (int k = 0; k < bytes; ++k) spelt += static_cast<char>(number >> (8 * k));
    return spelt;
  };
  std::uint32_t crc = ~0U;
  for (const char c : text) {
    crc ^= static_cast<unsigned char>(c);
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * 0xedb88320U);
  }
  return "\x1f\x8b\x08\0\0\0\0\0\0\x03\x01"s + little_endian(text.size(), 2) + little_endian(~text.size(), 2) + text +
         little_endian(~crc, 4) + little_endian(text.size(), 4);
}

TEST(Table, ReadsTheSameHoweverItWasSaved) {
  const std::string plain = "x,way,time_ms,status,compile_ms\n16,a b,1.5,ok,9\n0.5,true,,build_failed,9\n";
  for (const std::string& bytes : {
           plain,
           gzipped(plain),
           gzipped(plain.substr(0, 40)) + gzipped(plain.substr(40)),
           "\xef\xbb\xbfx,way,time_ms\r\n\r\n16, \"a b\" ,1.5\r\n0.5,TRUE,\r\n,,\r\n"s,
           "x;way;time_ms\n16;a b;1,5\n0,5;true;"s,
           "x\tway\ttime_ms\n16\ta b\t15e-1\n.5\ttrue\t"s,
           ",x,way,status,time_ms,rate\n0,16.0,a b,ok,1.5,7\n1,0.5,True,crashed,-1,8\n"s,
           "sep=|\nx|way|time_ms\n16|a b|1.5\n0.5|true|"s,
           "space,device,verified,x,way,status,place,time_ms\ns,d,true,16,a b,ok,1,1.5\ns,d,true,0.5,true,crashed,,\n"s,
           "x,way,TIME_MS,Status,COMPILE_MS\n16,a b,1.5,OK,9\n0.5,TRUE,2,CRASHED,9\n"s,
           "SPACE,DEVICE,VERIFIED,x,way,STATUS,PLACE,TIME_MS\ns,d,true,16,a b,ok,1,1.5\ns,d,true,0.5,true,crashed,,\n"s,
           "# A card, n=4\n\n\"x\";\"way\";\"Time (ms)\"\n16;a b;1,5\n0,5;true;\n"s,
           "x,way,time_ms,status\n16,a b,1.5,NA\n0.5,TRUE,NA,NA\n"s,
           "time_ms,x,way\n1.5,16,a b\n,0.5,true\n"s,
       }) {
    EXPECT_EQ(rows_of(bytes), Strings({"way=a b x=16 -> 1.5", "way=true x=0.5 -> failed"})) << bytes;
  }
  EXPECT_EQ(rows_of("STATUS,Device,status,time_ms\n1,2,ok,3\n"), Strings({"Device=2 STATUS=1 -> 3.0"}));
  EXPECT_EQ(rows_of("x,time_ms\n\"a,\"\"b\"\"\nc\",1\n"), Strings({R"(x=a,"b"\u000ac -> 1.0)"}));
}

TEST(Table, NamesTheLineAndTheCause) {
  const std::string packed = gzipped("x,time_ms\n1,2\n");
  std::string damaged = packed;
  damaged[16] = 'X';
  for (const auto& example : std::vector<std::pair<std::string, std::string>>{
           {"", "the file is empty"},
           {"x,time\n", "t.csv:1: the heading has no column 'time_ms'"},
           {"# A card, n=4\nx,time_ms\n1,fast\n", "t.csv:3: time_ms: 'fast'"},
           {"time_ms,status\n", "names no parameter"},
           {"x,x,time_ms\n", "two columns are named 'x'"},
           {"x,time_ms\n\"a\nb\",1\n\n2\n", "t.csv:5: 1 cell here, but 2 in the heading"},
           {"x,time_ms\n1,fast\n", "t.csv:2: time_ms: 'fast' is not a positive number"},
           {"x,time_ms\n1,0\n", "'0' is not a positive number"},
           {"x,time_ms\n1,nan\n", "'nan' is not a positive number"},
           {"x;time_ms\n1;1.250\n2;0,5\n", "t.csv:3: the times have both points and commas"},
           {"x\tcompile_ms\ttime_ms\n1\t1,250\t0.5\n", "t.csv:2: the times have both points and commas"},
           {"x,time_ms\n\"1,2\n", "t.csv:2: a quote is never closed"},
           {packed.substr(0, 20), "cut short"},
           {damaged, "damaged"},
           {"PK\3\4\0"s, "save the table as CSV"},
           {"space,device,verified,x,time_ms\ns,a,true,1,1\ns,b,true,2,1\n", "t.csv:3: a second device"},
       }) {
    EXPECT_TRUE(refuses([&] { rows_of(example.first); }, example.second));
  }
}

TEST(Table, ColumnsAfterTheTimeMayGiveResources) {
  const Folder folder;
  const auto rows =
      formats::read_table(folder.write("t.csv", "registers,time_ms,spill_bytes,occupancy\n32,1,8,0.5\n64,2,,7\n"));
  EXPECT_EQ(to_text(rows.at(0).parameters), "registers=32");
  EXPECT_EQ(describe(rows.at(0).resources), "8 bytes of spills, 50% occupancy");
  EXPECT_EQ(describe(rows.at(1).resources), "");
}

}  // namespace
}  // namespace cltune::test
