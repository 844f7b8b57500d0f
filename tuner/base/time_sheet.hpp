#pragma once

#include <algorithm>
#include <chrono>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cltune {

/// Divides one thread's wall time among named activities, with nothing counted twice.
class TimeSheet {
 public:
  using Entries = std::vector<std::pair<std::string, std::chrono::duration<double>>>;

  /// From now on, time goes to `activity`.
  void begin(std::string_view activity) {
    const auto now = std::chrono::steady_clock::now();
    if (current_ < entries_.size()) entries_[current_].second += now - since_;
    since_ = now;
    const auto found =
        std::find_if(entries_.begin(), entries_.end(), [&](const auto& e) { return e.first == activity; });
    current_ = static_cast<std::size_t>(found - entries_.begin());
    if (found == entries_.end()) entries_.emplace_back(activity, 0);
  }

  /// The totals so far, in the order in which the activities first began. The sheet starts over.
  Entries take() {
    if (current_ < entries_.size()) begin(entries_[current_].first);
    return std::exchange(entries_, {});
  }

 private:
  Entries entries_;
  std::size_t current_ = 0;
  std::chrono::steady_clock::time_point since_;
};

/// Begins an activity on a sheet, if there is one.
inline void note_activity(TimeSheet* sheet, std::string_view activity) {
  if (sheet != nullptr) sheet->begin(activity);
}

}  // namespace cltune
