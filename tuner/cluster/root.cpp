#include "cluster/root.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <cltune/error.hpp>

#include "base/wire.hpp"

namespace cltune::cluster {

namespace {

constexpr const char* silence = "it has stopped answering";

}  // namespace

class Root::RemoteStation final : public Station {
 public:
  RemoteStation(Root& root, int rank, StationInfo info) : root_(root), rank_(rank), info_(std::move(info)) {}

  const StationInfo& info() const override { return info_; }
  void give(Work work, Reply reply) override { root_.assign(rank_, std::move(work), std::move(reply)); }
  void end_screening() override { root_.post_.send(rank_, {encode(Request(EndScreening{}))}); }

 private:
  Root& root_;
  int rank_;
  StationInfo info_;
};

Root::Root(Transport& transport, std::chrono::milliseconds longest_silence)
    : transport_(transport),
      ranks_(transport.place().ranks),
      post_(transport, [this](int from, const Parcel& parcel) { deliver(from, parcel); },
            {longest_silence, [this](int rank) { lose(rank); }}) {}

Root::~Root() {
  for (int rank = 1; rank < ranks_; ++rank) post_.send(rank, {encode(Request(Close{}))});
  for (int rank = 1; rank < ranks_; ++rank) farewells_.take();
}

Stations Root::recruit(const Setup& setup, const OpenStation& open, Stop stop,
                       const std::function<void(const std::string&)>& on_warning) {
  for (int rank = 1; rank < ranks_; ++rank) post_.send(rank, {encode(Request(setup))});
  Stations stations(static_cast<std::size_t>(ranks_));
  std::map<int, Hello> hellos{{0, open_and_greet(0, setup, open, stations.front())}};
  while (hellos.size() < stations.size()) {
    stop.check();
    if (auto greeting = greetings_.take(std::chrono::milliseconds(20))) hellos.insert(std::move(*greeting));
  }
  for (const auto& [rank, hello] : hellos) {
    if (rank > 0 && hello.station) stations[rank] = std::make_unique<RemoteStation>(*this, rank, *hello.station);
  }
  std::erase(stations, nullptr);
  if (stations.empty()) throw DeviceError("no rank has a device. " + hellos[0].error);
  for (const auto& entry : hellos) {
    if (!entry.second.station && on_warning) on_warning("left out, " + entry.second.error);
  }
  return stations;
}

void Root::assign(int rank, Work work, Station::Reply reply) {
  Assignment assignment{0, std::move(work.job)};
  if (const auto& product = work.data.product) assignment.product = {product->view().type, product->view().size};
  {
    const std::lock_guard lock(mutex_);
    if (gone_.contains(rank)) return reply({StationAnswer::Kind::broken, {}, silence});
    assignment.ticket = ++tickets_;
    awaited_[tickets_] = {rank, std::move(reply), work.data.product};
  }
  Parcel parcel{encode(Request(std::move(assignment))), std::move(work.data.initial), std::move(work.live_arrays)};
  parcel.arrays.insert(parcel.arrays.end(), work.data.expected.begin(), work.data.expected.end());
  post_.send(rank, std::move(parcel));
}

void Root::lose(int rank) {
  const std::lock_guard lock(mutex_);
  if (!gone_.insert(rank).second) return;
  transport_.abandon();
  for (const auto& entry : awaited_) {
    if (entry.second.rank == rank) entry.second.reply({StationAnswer::Kind::broken, {}, silence});
  }
  greetings_.post({rank, {std::nullopt, fmt::format("rank {}: {}", rank, silence)}});
  farewells_.post({});
}

void Root::deliver(int from, const Parcel& parcel) {
  Response response = decode_response(parcel.message);
  if (auto* hello = std::get_if<Hello>(&response)) return greetings_.post({from, std::move(*hello)});
  auto* result = std::get_if<Result>(&response);
  std::unique_lock lock(mutex_);
  if (result == nullptr) {
    gone_.insert(from);
    return farewells_.post({});
  }
  const Awaited awaited = std::move(awaited_.at(result->ticket));
  awaited_.erase(result->ticket);
  lock.unlock();
  if (awaited.product) {
    const auto& copy = parcel.arrays.at(0);
    if (!copy || copy->bytes() != awaited.product->bytes()) throw wire::Malformed();
    std::copy_n(static_cast<const char*>(copy->view().data), copy->bytes(),
                static_cast<char*>(awaited.product->mutable_view().data));
  }
  awaited.reply(std::move(result->answer));
}

}  // namespace cltune::cluster
