#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "platform/files.hpp"

namespace cltune {

/// Bytes, and the file descriptors that came with them.
struct Packet {
  std::string bytes;
  std::vector<Descriptor> descriptors;
};

/// One end of a local socket that carries whole packets.
class Channel {
 public:
  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  /// Two connected ends. Throws std::system_error.
  static std::pair<Channel, Channel> create();

  int descriptor() const { return socket_.get(); }

  /// Sends one packet. Returns false if the other end is closed.
  bool send(const std::string& bytes, const std::vector<int>& descriptors = {}) const;

  /// Waits up to `timeout` until receive() would not block: a packet has arrived, or the other end is closed. A signal
  /// ends the wait early.
  bool ready(std::chrono::milliseconds timeout) const;

  /// Waits for a packet. Returns nullopt if the other end is closed.
  std::optional<Packet> receive() const;

 private:
  Descriptor socket_;
};

}  // namespace cltune
