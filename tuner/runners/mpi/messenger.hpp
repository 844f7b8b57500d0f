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
#include "support/mailbox.hpp"

namespace cltune::mpi {

/// Encoded bytes, and the arrays that go with them.
struct Message {
  std::string bytes;
  std::vector<std::shared_ptr<SharedArray>> arrays;  ///< Some may be null.
  std::vector<std::uint64_t> live_arrays;  ///< The ids of those worth keeping. They arrive as the copies' ids.
};

/// Carries parcels between ranks, on a thread of its own that sleeps while nothing moves. An array travels to a rank
/// once, for as long as each parcel with arrays names it as live.
class Messenger {
 public:
  /// Called on the post's thread.
  using Deliver = std::function<void(int from, Message)>;

  /// How rank 0 learns of a rank that has frozen. All others send it a sign of life every second.
  struct Watch {
    std::chrono::milliseconds longest_silence{};
    std::function<void(int rank)> on_lost;  ///< Called on the post's thread. Nothing more goes to that rank, or comes.
  };

  /// `transport` must outlive it.
  Messenger(Transport& transport, Deliver deliver, Watch watch);
  Messenger(const Messenger&) = delete;
  Messenger& operator=(const Messenger&) = delete;

  /// Waits until all parcels have left.
  ~Messenger();

  void send(int to, Message message) { posted_.post(std::pair(to, std::move(message))); }

  /// Ends the signs of life, so that a parcel sent after this is the last frame.
  void fall_silent() { silent_ = true; }

 private:
  using Clock = std::chrono::steady_clock;

  struct Peer {
    Clock::time_point heard_at = Clock::now();
    bool lost = false;
    std::deque<Message> outgoing;
    std::size_t offset = 0;                                        ///< In the array that is being sent.
    std::set<std::uint64_t> holds;                                 ///< Our arrays of which it has a copy.
    std::map<std::uint64_t, std::shared_ptr<SharedArray>> copies;  ///< Ours of its arrays.
  };

  void pump();
  void keep_watch();
  bool push(int rank);
  bool take_in(const Transport::Frame& frame);

  Transport& transport_;
  Deliver deliver_;
  Watch watch_;
  Clock::time_point watched_at_ = Clock::now();
  std::vector<Peer> peers_;
  Mailbox<std::optional<std::pair<int, Message>>> posted_;  ///< Posting `nullopt` closes the messenger.
  std::atomic<bool> silent_{false};
  std::thread thread_;
};

}  // namespace cltune::mpi
