#pragma once

#include <mutex>

#include "cluster/post.hpp"
#include "cluster/rank.hpp"

namespace cltune::cluster {

/// Rank 0's hold on the other ranks.
class Root {
 public:
  /// `transport` must outlive it. A rank that is silent for longer counts as broken, and is not waited for again.
  explicit Root(Transport& transport, std::chrono::milliseconds longest_silence = std::chrono::minutes(1));
  Root(const Root&) = delete;
  Root& operator=(const Root&) = delete;

  /// Closes every rank, and waits for that.
  ~Root();

  /// Has every rank open its device, this one through `open`. The stations must not outlive this object.
  /// A rank that has none is left out with a warning. Throws DeviceError if all are.
  Stations recruit(const Setup& setup, const OpenStation& open, Stop stop,
                   const std::function<void(const std::string&)>& on_warning);

 private:
  class RemoteStation;

  struct Awaited {
    int rank = 0;
    Station::Reply reply;
    std::shared_ptr<SharedArray> product;
  };

  void assign(int rank, Work work, Station::Reply reply);
  void deliver(int from, const Parcel& parcel);
  void lose(int rank);

  Transport& transport_;
  int ranks_;
  std::mutex mutex_;
  std::uint64_t tickets_ = 0;
  std::map<std::uint64_t, Awaited> awaited_;
  std::set<int> gone_;  ///< The ranks that were lost, or said goodbye.
  Mailbox<std::pair<int, Hello>> greetings_;
  Mailbox<Goodbye> farewells_;
  Post post_;
};

}  // namespace cltune::cluster
