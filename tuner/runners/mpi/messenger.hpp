#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <thread>
#include <vector>

#include "arrays/shared_array.hpp"
#include "runners/mpi/transport.hpp"
#include "support/blocking_queue.hpp"

namespace cltune::mpi {

/// Encoded bytes, and the arrays that go with them.
struct Message {
  std::string bytes;
  std::vector<std::shared_ptr<SharedArray>> arrays;  ///< Some may be null.
  std::vector<std::uint64_t> live_arrays;  ///< The ids of the arrays to keep cached. The receiver gets its copies' ids.
};

/// Sends and receives messages between ranks, on its own thread. An array is sent to a rank only once, and stays cached
/// there for as long as every message with arrays lists it in `live_arrays`.
class Messenger {
 public:
  /// Called on the messenger's thread.
  using Deliver = std::function<void(int from, Message)>;

  /// How rank 0 detects a frozen rank. Every other rank sends it a heartbeat once a second.
  struct Liveness {
    std::chrono::milliseconds longest_silence{};
    std::function<void(int rank)> on_lost;  ///< Called on the messenger's thread. Traffic with that rank ends.
  };

  /// `transport` must outlive it.
  Messenger(Transport& transport, Deliver deliver, Liveness liveness);

  /// Waits until all messages have been sent.
  ~Messenger();

  void send(int to, Message message) { outbox_.push(std::pair(to, std::move(message))); }

  /// Stops the heartbeats, so that a message sent after this call is the last frame.
  void stop_heartbeats() { heartbeats_stopped_ = true; }

 private:
  using Clock = std::chrono::steady_clock;

  struct Peer {
    Clock::time_point heard_at = Clock::now();
    bool lost = false;
    std::deque<Message> outgoing;
    std::size_t offset = 0;                                        ///< How far the current array has been sent.
    std::set<std::uint64_t> holds;                                 ///< The local arrays that the peer has a copy of.
    std::map<std::uint64_t, std::shared_ptr<SharedArray>> copies;  ///< Local copies of the peer's arrays.
  };

  void poll_until_closed();
  void check_heartbeats();
  bool send_frame(int rank);
  bool receive_frame(const Transport::Frame& frame);

  Transport& transport_;
  Deliver deliver_;
  Liveness liveness_;
  Clock::time_point checked_at_ = Clock::now();
  std::vector<Peer> peers_;
  BlockingQueue<std::optional<std::pair<int, Message>>> outbox_;  ///< Posting `nullopt` closes the messenger.
  std::atomic<bool> heartbeats_stopped_{false};
  std::thread thread_;
};

}  // namespace cltune::mpi
