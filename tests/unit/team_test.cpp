#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

#include "cluster/root.hpp"
#include "support.hpp"
#include "tuning/team_evaluator.hpp"

namespace cltune::test {
namespace {

// Answers at once with its own time, unless it is told to hold its screenings or to break.
class ScriptedStation final : public Station {
 public:
  double time_ms = 1;
  bool holds = false;
  bool broken = false;
  std::vector<Job> jobs;

  const StationInfo& info() const override { return info_; }
  void end_screening() override {}

  void give(Work work, Reply reply) override {
    jobs.push_back(work.job);
    if (broken) return reply({StationAnswer::Kind::broken, {}, "it fell off the bus"});
    if (!holds || work.job.task != Task::screen) reply({StationAnswer::Kind::done, timed(time_ms)});
  }

 private:
  StationInfo info_{gpu(), "some device"};
};

class Team : public ::testing::Test {
 protected:
  // Six configurations, in three builds.
  std::size_t screen(std::size_t results) {
    for (const std::int64_t width : {1, 2, 4}) {
      for (const std::int64_t local : {32, 64}) team_.submit({{"WIDTH", width}, {"local_size", local}});
    }
    std::set<Parameters> seen;
    for (std::size_t k = 0; k < results; ++k) seen.insert(team_.next(std::nullopt).parameters);
    return seen.size();
  }

  double sample() { return team_.sample(parameters(R"("WIDTH": 1, "local_size": 32)")).samples_ms.at(0); }

  Project project_;
  Space space_ = project_.load();
  std::array<ScriptedStation, 3> stations_;
  Strings warnings_;
  TeamEvaluator team_{space_,
                      space_.problem,
                      {&stations_[0], &stations_[1], &stations_[2]},
                      {},
                      {},
                      [this](const std::string& warning) { warnings_.push_back(warning); }};
};

TEST_F(Team, AStuckDeviceHoldsUpOnlyItsOwnConfiguration) {
  stations_[0].holds = true;
  EXPECT_EQ(screen(5), 5U);
  EXPECT_EQ(stations_[0].jobs.size(), 1U);
}

TEST_F(Team, ConfigurationsThatShareABuildGoToOneDevice) {
  EXPECT_EQ(screen(6), 6U);
  for (const auto& station : stations_) {
    ASSERT_EQ(station.jobs.size(), 2U);
    EXPECT_EQ(station.jobs[0].plan.options, station.jobs[1].plan.options);
  }
}

TEST_F(Team, TheFinalsAreHeldOnTheFirstDeviceThatWorks) {
  stations_[0].broken = true;
  stations_[1].time_ms = 7;
  EXPECT_EQ(screen(6), 6U);
  ASSERT_EQ(warnings_.size(), 1U);
  EXPECT_TRUE(holds(warnings_[0], "it fell off the bus"));
  team_.end_screening();
  for (int k = 0; k < 5; ++k) EXPECT_EQ(sample(), 7);
  stations_[1].broken = true;
  EXPECT_TRUE(refuses<DeviceError>([&] { sample(); }, "fell off"));
}

TEST_F(Team, WithEveryDeviceBrokenTheRunEnds) {
  for (auto& station : stations_) station.broken = true;
  EXPECT_TRUE(refuses<DeviceError>([&] { screen(1); }, "fell off"));
}

// Rank 0 talking to itself.
class Loopback final : public cluster::Transport {
 public:
  std::atomic<std::size_t> bytes_sent{0};

  bool abandoned = false;
  int ranks = 1;  ///< Frames for any but 0 vanish.

  void abandon() override { abandoned = true; }
  Place place() const override { return {0, ranks}; }
  std::size_t unsent(int /*to*/) override { return frames_.size(); }

  void send(int to, std::string bytes) override {
    bytes_sent += bytes.size();
    if (to == 0) frames_.push_back(std::move(bytes));
  }

  std::optional<Frame> receive() override {
    if (frames_.empty()) return std::nullopt;
    Frame frame{0, std::move(frames_.front())};
    frames_.pop_front();
    return frame;
  }

 private:
  std::deque<std::string> frames_;
};

TEST(Post, SendsAnArrayWholeAndOnlyOnceWhileItIsLive) {
  constexpr std::size_t size = 2'500'001;  // Several pieces.
  const auto large = std::make_shared<SharedArray>(ScalarType::u32, size);
  for (std::uint32_t k = 0; k < size; ++k) static_cast<std::uint32_t*>(large->mutable_view().data)[k] = k;
  const auto empty = std::make_shared<SharedArray>(ScalarType::f32, 0);
  Loopback transport;
  Mailbox<cluster::Parcel> arrived;
  cluster::Post post(transport, [&](int /*from*/, cluster::Parcel parcel) { arrived.post(std::move(parcel)); }, {});
  const auto round_trip = [&](cluster::Parcel parcel) {
    post.send(0, std::move(parcel));
    return arrived.take();
  };

  const auto first = round_trip({"first", {nullptr, large, empty}, {large->id()}});
  EXPECT_EQ(first.message, "first");
  EXPECT_EQ(first.arrays.at(0), nullptr);
  ASSERT_EQ(first.arrays.at(1)->bytes(), large->bytes());
  EXPECT_EQ(std::memcmp(first.arrays[1]->view().data, large->view().data, large->bytes()), 0);
  EXPECT_EQ(first.live_arrays, std::vector{first.arrays[1]->id()});
  round_trip({"no arrays"});
  EXPECT_EQ(round_trip({"last use", {large}, {}}).arrays.at(0), first.arrays[1]);
  EXPECT_EQ(transport.bytes_sent / large->bytes(), 1U);
  EXPECT_NE(round_trip({"afresh", {large}, {}}).arrays.at(0), first.arrays[1]);
  EXPECT_EQ(transport.bytes_sent / large->bytes(), 2U);
}

TEST(Root, GoesOnWithoutARankThatNeverAnswersAndDoesNotWaitForItsEnd) {
  Loopback transport;
  transport.ranks = 2;
  Strings warnings;
  {
    cluster::Root root(transport, std::chrono::milliseconds(1));
    const auto open = [](const cluster::Setup&) { return std::make_unique<ScriptedStation>(); };
    EXPECT_EQ(root.recruit({}, open, {}, [&](const std::string& warning) { warnings.push_back(warning); }).size(), 1U);
  }
  EXPECT_EQ(warnings, Strings({"left out, rank 1: it has stopped answering"}));
  EXPECT_TRUE(transport.abandoned);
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
}

}  // namespace
}  // namespace cltune::test
