#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <utility>

namespace cltune {

/// A thread-safe first-in, first-out queue.
template <class T>
class BlockingQueue {
 public:
  void push(T item) {
    const std::lock_guard lock(mutex_);
    items_.push_back(std::move(item));
    pushed_.notify_one();
  }

  /// Removes the oldest item. Returns nullopt if the queue is still empty after `timeout`.
  std::optional<T> pop(std::chrono::microseconds timeout) {
    std::unique_lock lock(mutex_);
    if (timeout.count() > 0) pushed_.wait_for(lock, timeout, [&] { return !items_.empty(); });
    if (items_.empty()) return std::nullopt;
    std::optional<T> item(std::move(items_.front()));
    items_.pop_front();
    return item;
  }

  T pop() {
    for (;;) {
      if (auto item = pop(std::chrono::hours(1))) return std::move(*item);
    }
  }

 private:
  std::mutex mutex_;
  std::condition_variable pushed_;
  std::deque<T> items_;
};

}  // namespace cltune
