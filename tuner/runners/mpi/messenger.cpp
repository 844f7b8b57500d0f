#include "runners/mpi/messenger.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "support/wire.hpp"

namespace cltune::mpi {
namespace {

using std::chrono::microseconds;

constexpr std::size_t piece_bytes = std::size_t{4} << 20;
constexpr std::size_t most_unsent = 4;

// A blocking MPI call spins, so the messenger polls. The interval is a fixed fraction of the time since the last
// traffic, within these limits.
constexpr microseconds shortest_poll{50};
constexpr microseconds longest_poll{5000};
constexpr int quiet_per_poll = 16;

constexpr std::chrono::seconds heartbeat_interval{1};

struct Piece {
  std::uint64_t id = 0;
  ScalarType type = ScalarType::f32;
  std::uint64_t size = 0;
  std::uint64_t offset = 0;
  std::string bytes;
};
CLTUNE_WIRE_FIELDS(Piece, id, type, size, offset, bytes)

// Sent after all the pieces of the message's arrays.
struct MessageHeader {
  std::string message;
  std::vector<std::uint64_t> arrays;  // The arrays' ids, with 0 for a null array.
  std::vector<std::uint64_t> live_arrays;
};
CLTUNE_WIRE_FIELDS(MessageHeader, message, arrays, live_arrays)

struct Heartbeat {};
using cltune::serialize;  // cereal finds it here by argument-dependent lookup.

using Contents = std::variant<Piece, MessageHeader, Heartbeat>;

bool among(const std::vector<std::uint64_t>& ids, std::uint64_t id) {
  return std::count(ids.begin(), ids.end(), id) > 0;
}

}  // namespace

Messenger::Messenger(Transport& transport, Deliver deliver, Liveness liveness)
    : transport_(transport),
      deliver_(std::move(deliver)),
      liveness_(std::move(liveness)),
      peers_(static_cast<std::size_t>(transport.place().ranks)) {
  thread_ = std::thread([this] {
    try {
      poll_until_closed();
    } catch (const std::exception& error) {
      // Nothing can reach rank 0 any more. This ends the job, and a rerun resumes.
      std::fprintf(stderr, "error: rank %d cannot take a message: %s. Do all ranks run the same build of cltune?\n",
                   transport_.place().rank, error.what());
      std::_Exit(3);
    }
  });
}

Messenger::~Messenger() {
  outbox_.push(std::nullopt);
  thread_.join();
}

void Messenger::poll_until_closed() {
  auto moved_at = Clock::now();
  for (bool closing = false, sending = false; !closing || sending;) {
    const auto quiet = std::chrono::duration_cast<microseconds>(Clock::now() - moved_at);
    bool moved = false;
    for (auto outgoing = outbox_.pop(std::clamp(quiet / quiet_per_poll, shortest_poll, longest_poll)); outgoing;
         outgoing = outbox_.pop({})) {
      if (*outgoing) peers_[(*outgoing)->first].outgoing.push_back(std::move((*outgoing)->second));
      closing |= !*outgoing;
      moved = true;
    }
    sending = false;
    for (int rank = 0; rank < static_cast<int>(peers_.size()); ++rank) {
      if (peers_[rank].lost) continue;
      while (send_frame(rank)) moved = true;
      sending |= !peers_[rank].outgoing.empty() || transport_.unsent(rank) > 0;
    }
    for (check_heartbeats(); const auto frame = transport_.receive(); check_heartbeats())
      moved |= receive_frame(*frame);
    if (moved) moved_at = Clock::now();
  }
}

void Messenger::check_heartbeats() {
  const auto now = Clock::now();
  if (now - checked_at_ < heartbeat_interval) return;
  // If this process was itself suspended, the other ranks' silence does not show that they are lost.
  const bool was_suspended = now - std::exchange(checked_at_, now) > 5 * heartbeat_interval;
  if (transport_.place().rank > 0 && !heartbeats_stopped_) transport_.send(0, wire::encode(Contents(Heartbeat{})));
  for (int rank = 1; liveness_.on_lost && rank < static_cast<int>(peers_.size()); ++rank) {
    Peer& peer = peers_[rank];
    if (was_suspended) peer.heard_at = now;
    if (peer.lost || now - peer.heard_at < liveness_.longest_silence) continue;
    peer.lost = true;
    liveness_.on_lost(rank);
  }
}

// Sends one frame, if there is one to send and room for it.
bool Messenger::send_frame(int rank) {
  Peer& peer = peers_[rank];
  if (peer.outgoing.empty() || transport_.unsent(rank) >= most_unsent) return false;
  Message& message = peer.outgoing.front();
  for (const auto& array : message.arrays) {
    if (!array || peer.holds.contains(array->id())) continue;
    const std::string_view all(static_cast<const char*>(array->view().data), array->bytes());
    const Contents piece = Piece{array->id(), array->view().type, array->view().size, peer.offset,
                                 std::string(all.substr(peer.offset, piece_bytes))};
    transport_.send(rank, wire::encode(piece));
    if ((peer.offset += piece_bytes) >= all.size()) {
      peer.offset = 0;
      peer.holds.insert(array->id());
    }
    return true;
  }
  if (!message.arrays.empty())
    std::erase_if(peer.holds, [&](std::uint64_t id) { return !among(message.live_arrays, id); });
  MessageHeader header{std::move(message.bytes), {}, std::move(message.live_arrays)};
  for (const auto& array : message.arrays) header.arrays.push_back(array ? array->id() : 0);
  transport_.send(rank, wire::encode(Contents(std::move(header))));
  peer.outgoing.pop_front();
  return true;
}

// Returns false for a heartbeat, and for a frame from a lost rank.
bool Messenger::receive_frame(const Transport::Frame& frame) {
  peers_[frame.from].heard_at = Clock::now();
  auto& copies = peers_[frame.from].copies;
  auto contents = wire::decode<Contents>(frame.bytes).value();
  if (peers_[frame.from].lost || std::holds_alternative<Heartbeat>(contents)) return false;
  if (const auto* piece = std::get_if<Piece>(&contents)) {
    auto& copy = copies[piece->id];
    if (!copy) copy = std::make_shared<SharedArray>(piece->type, piece->size);
    if (piece->offset > copy->bytes() || piece->bytes.size() > copy->bytes() - piece->offset)
      throw std::out_of_range("a piece lies outside its array");
    std::copy(piece->bytes.begin(), piece->bytes.end(), static_cast<char*>(copy->mutable_view().data) + piece->offset);
    return true;
  }
  auto& header = std::get<MessageHeader>(contents);
  Message message{std::move(header.message)};
  for (const std::uint64_t id : header.arrays) message.arrays.push_back(id != 0 ? copies.at(id) : nullptr);
  if (!header.arrays.empty())
    std::erase_if(copies, [&](const auto& entry) { return !among(header.live_arrays, entry.first); });
  for (const auto& entry : copies) message.live_arrays.push_back(entry.second->id());
  deliver_(frame.from, std::move(message));
  return true;
}

}  // namespace cltune::mpi
