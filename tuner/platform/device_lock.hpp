#pragma once

#include <functional>
#include <string>

#include "platform/files.hpp"

namespace cltune {

/// Makes all processes of a machine take turns on one device. The system frees it when its holder dies.
/// Where its files cannot be opened, it does nothing.
class DeviceLock {
 public:
  enum class Mode { shared, exclusive };

  /// Holds the lock for as long as it lives.
  class Turn {
   public:
    explicit Turn(int descriptor = -1) : descriptor_(descriptor) {}
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

   private:
    int descriptor_;
  };

  /// `identity` is any text that is the same for one piece of hardware.
  explicit DeviceLock(const std::string& identity);

  /// Calls `on_wait` first if it has to wait.
  [[nodiscard]] Turn take(Mode mode, const std::function<void()>& on_wait) const;

 private:
  Descriptor queue_;
  Descriptor device_;
};

}  // namespace cltune
