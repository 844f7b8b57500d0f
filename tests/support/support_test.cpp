#include <limits>

#include "support/hash.hpp"
#include "support/random.hpp"
#include "support/text.hpp"
#include "support/wire.hpp"
#include "tests/fixtures.hpp"

namespace cltune::test {
namespace {

using namespace std::string_literals;

TEST(NearMiss, FindsSlipsOfTheFingerAndOfCase) {
  const Strings names{"workgroups", "local_size", "pattern"};
  for (const char* slip : {"local_sise", "local_szie", "localsize", "local_sizes", "LOCAL_SIZE"}) {
    EXPECT_EQ(did_you_mean(slip, names), " (did you mean 'local_size'?)") << slip;
  }
}

TEST(NearMiss, PrefersTheNearestCandidate) {
  EXPECT_EQ(did_you_mean("tile_nn", {"tile_m", "tile_n"}), " (did you mean 'tile_n'?)");
}

TEST(NearMiss, OffersNothingForAnUnrelatedWord) {
  EXPECT_EQ(did_you_mean("banana", {"workgroups", "pattern"}), "");
  EXPECT_EQ(did_you_mean("m", {"n"}), "");
}

TEST(NearMiss, GivesWayToTheListOfChoices) {
  EXPECT_EQ(unknown_word("mode", "hot", {"cold", "warm"}), "unknown mode 'hot'; the choices are cold, warm");
  EXPECT_EQ(unknown_word("size", "n", {}), "unknown size 'n'; there are none");
}

TEST(Text, FloatsAreSpeltAsPythonSpellsThem) {
  EXPECT_EQ(format_float(1), "1.0");
  EXPECT_EQ(format_float(-0.0), "-0.0");
  EXPECT_EQ(format_float(0.1), "0.1");
  EXPECT_EQ(format_float(1e-5), "1e-05");
  EXPECT_EQ(format_float(1e15), "1000000000000000.0");
  EXPECT_EQ(format_float(1e16), "1e+16");
  EXPECT_EQ(format_float(-std::numeric_limits<double>::infinity()), "-inf");
}

TEST(Text, CountsAndSizesAreWrittenForPeople) {
  EXPECT_EQ(count_of(1, "result"), "1 result");
  EXPECT_EQ(count_of(1234567, "result"), "1,234,567 results");
  EXPECT_EQ(with_commas(999), "999");
  EXPECT_EQ(format_bytes(1023), "1023 bytes");
  EXPECT_EQ(format_bytes(1536), "1.5 KiB");
  EXPECT_EQ(format_bytes(4e9), "3.725 GiB");
}

TEST(Digest, IsXxh3With128Bits) { EXPECT_EQ(digest(""), "99aa06d3014798d86001c324468d497f"); }

TEST(Digest, TellsWhereOneFieldEndsAndTheNextBegins) {
  EXPECT_NE(Fingerprint().add("ab").add("c").digest(), Fingerprint().add("a").add("bc").digest());
  EXPECT_NE(Fingerprint().add("a").digest(), Fingerprint().add("a").add("").digest());
}

TEST(Random, IsSplitMix64) {
  Random random(0);
  EXPECT_EQ(random.bits(), 0xe220a8397b1dcdafULL);
  EXPECT_EQ(random.bits(), 0x6e789e6aa1b965f4ULL);
}

TEST(Random, ShufflesIntoEveryOrderAboutEquallyOften) {
  Random random(1);
  std::map<std::vector<int>, int> orders;
  for (int k = 0; k < 6000; ++k) {
    std::vector items{1, 2, 3};
    random.shuffle(items);
    ++orders[items];
  }
  EXPECT_EQ(orders.size(), 6U);
  for (const auto& order : orders) EXPECT_NEAR(order.second, 1000, 120);
}

struct Message {
  std::string text;
  std::vector<std::optional<std::string>> notes;
  std::vector<std::variant<std::int64_t, std::string>> values;
  double number = 0;

  bool operator==(const Message&) const = default;
};
CLTUNE_WIRE_FIELDS(Message, text, notes, values, number)

Message full_message() { return {"a\0b"s, {"note", std::nullopt, ""}, {-5, "five"}, 2.5}; }

TEST(Wire, AMessageSurvivesTheRoundTrip) {
  for (const Message& message : {full_message(), Message()}) {
    EXPECT_TRUE(wire::decode<Message>(wire::encode(message)) == message);
  }
}

TEST(Wire, AMessageCutAnywhereIsMalformed) {
  const std::string bytes = wire::encode(full_message());
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_FALSE(wire::decode<Message>(bytes.substr(0, size))) << size;
  }
}

TEST(Wire, AnImpossibleLengthOrAlternativeIsMalformed) {
  using Choice = std::variant<int, std::string>;
  EXPECT_FALSE(wire::decode<Strings>(std::string(16, '\x7f')));
  EXPECT_FALSE(wire::decode<Choice>("\x02" + std::string(16, '\0')));
}

}  // namespace
}  // namespace cltune::test
