#include "platform/channel.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <system_error>

namespace cltune {
namespace {

constexpr std::size_t max_descriptors = 253;  // Linux's limit for one message (SCM_MAX_FD).

// A larger packet size can only come from a worker whose memory an OpenCL kernel has overwritten.
constexpr std::uint64_t max_packet_bytes = std::uint64_t{1} << 30;

// The message header for one buffer, with room for descriptors.
struct MessageHeader {
  MessageHeader(void* data, std::size_t size) : part{data, size} {
    header.msg_iov = &part;
    header.msg_iovlen = 1;
    header.msg_control = control.data();
    header.msg_controllen = control.size();
  }

  iovec part;
  msghdr header{};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(max_descriptors * sizeof(int))> control{};
};

}  // namespace

std::pair<Channel, Channel> Channel::create() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category());
  }
  return {Channel(Descriptor(ends[0])), Channel(Descriptor(ends[1]))};
}

bool Channel::send(const std::string& bytes, const std::vector<int>& descriptors) const {
  if (descriptors.size() > max_descriptors) throw std::system_error(EMFILE, std::generic_category());
  const std::uint64_t size = bytes.size();
  std::string frame = std::string(reinterpret_cast<const char*>(&size), sizeof size) + bytes;
  for (std::size_t done = 0; done < frame.size();) {
    MessageHeader message(&frame[done], frame.size() - done);
    const std::size_t length = done == 0 ? descriptors.size() * sizeof(int) : 0;
    if (length > 0) {
      cmsghdr* rights = CMSG_FIRSTHDR(&message.header);
      *rights = {CMSG_LEN(length), SOL_SOCKET, SCM_RIGHTS};
      std::memcpy(CMSG_DATA(rights), descriptors.data(), length);
    }
    message.header.msg_controllen = length > 0 ? CMSG_SPACE(length) : 0;
    const ssize_t sent = TEMP_FAILURE_RETRY(sendmsg(socket_.get(), &message.header, MSG_NOSIGNAL));
    if (sent < 0) return false;
    done += static_cast<std::size_t>(sent);
  }
  return true;
}

bool Channel::ready(std::chrono::milliseconds timeout) const {
  pollfd wanted{socket_.get(), POLLIN, 0};
  return poll(&wanted, 1, static_cast<int>(timeout.count())) > 0;
}

std::optional<Packet> Channel::receive() const {
  Packet packet;
  std::uint64_t size = 0;
  MessageHeader message(&size, sizeof size);
  const ssize_t got = TEMP_FAILURE_RETRY(recvmsg(socket_.get(), &message.header, MSG_WAITALL | MSG_CMSG_CLOEXEC));
  if (got != sizeof size || size > max_packet_bytes) return std::nullopt;
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&message.header)) {
    std::vector<int> numbers((rights->cmsg_len - CMSG_LEN(0)) / sizeof(int));
    std::memcpy(numbers.data(), CMSG_DATA(rights), numbers.size() * sizeof(int));
    for (const int number : numbers) packet.descriptors.emplace_back(number);
  }
  packet.bytes.resize(size);
  for (std::size_t done = 0; done < size;) {
    const ssize_t part = TEMP_FAILURE_RETRY(read(socket_.get(), &packet.bytes[done], size - done));
    if (part <= 0) return std::nullopt;
    done += static_cast<std::size_t>(part);
  }
  return packet;
}

}  // namespace cltune
