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

  /// False if the other end is gone.
  bool send(const std::string& bytes, const std::vector<int>& descriptors = {}) const;

  /// Whether receive would find something, or the other end gone, within `patience`. A signal ends the wait early.
  bool ready(std::chrono::milliseconds patience) const;

  /// Waits for a packet. Nothing if the other end is gone.
  std::optional<Packet> receive() const;

 private:
  Descriptor socket_;
};

}  // namespace cltune
