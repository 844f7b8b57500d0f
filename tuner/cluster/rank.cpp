#include "cluster/rank.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>

#include <cltune/error.hpp>

#include "cluster/post.hpp"

namespace cltune::cluster {
namespace {

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

void take_on(Assignment assignment, Parcel parcel, Station& station, Post& post) {
  const auto split = parcel.arrays.begin() + static_cast<std::ptrdiff_t>(assignment.job.plan.buffers.size());
  JobData data{{parcel.arrays.begin(), split}, {split, parcel.arrays.end()}};
  if (assignment.product)
    data.product = std::make_shared<SharedArray>(assignment.product->type, assignment.product->size);
  Station::Reply reply = [&post, ticket = assignment.ticket, product = data.product](StationAnswer answer) {
    post.send(0, {encode(Response(Result{ticket, std::move(answer)})), {product}});
  };
  station.give({std::move(assignment.job), std::move(data), std::move(parcel.live_arrays)}, std::move(reply));
}

}  // namespace

Hello open_and_greet(int rank, const Setup& setup, const OpenStation& open, std::unique_ptr<Station>& station) {
  const std::string place = fmt::format("rank {} on {}", rank, host_name());
  try {
    station = open(setup);
  } catch (const Error& error) {
    return {std::nullopt, fmt::format("{}: {}", place, error.what())};
  }
  StationInfo info = station->info();
  info.place = fmt::format("{} ({})", place, info.place);
  return {std::move(info)};
}

void serve_rank(Transport& transport, const OpenStation& open) {
  const int rank = transport.place().rank;
  Mailbox<Parcel> inbox;
  Post post(transport, [&](int /*from*/, Parcel parcel) { inbox.post(std::move(parcel)); }, {});
  std::unique_ptr<Station> station;
  for (;;) {
    Parcel parcel = inbox.take();
    Request request = decode_request(parcel.message);
    if (std::holds_alternative<Close>(request)) break;
    if (const auto* setup = std::get_if<Setup>(&request)) {
      post.send(0, {encode(Response(open_and_greet(rank, *setup, open, station)))});
    } else if (auto* assignment = std::get_if<Assignment>(&request)) {
      take_on(std::move(*assignment), std::move(parcel), *station, post);
    } else {
      station->end_screening();
    }
  }
  station.reset();
  post.fall_silent();
  post.send(0, {encode(Response(Goodbye{}))});
}

}  // namespace cltune::cluster
