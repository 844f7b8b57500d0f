#include "worker/serve.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <map>

#include <cltune/error.hpp>

#include "base/process.hpp"
#include "device/discovery.hpp"
#include "device/loader_environment.hpp"
#include "worker/channel.hpp"
#include "worker/protocol.hpp"

namespace cltune {
namespace {

class Server {
 public:
  void run() {
    while (auto packet = channel_.receive()) {
      const auto request = protocol::decode_request(packet->bytes);
      if (!request) return;
      descriptors_ = std::move(packet->descriptors);
      const protocol::Reply reply = std::visit([this](const auto& held) { return this->answer(held); }, *request);
      std::fflush(nullptr);  // What a kernel printed.
      channel_.send(protocol::encode(reply));
    }
  }

 private:
  static protocol::Reply answer(const protocol::ListDevices& /*request*/) { return discover_devices(); }

  protocol::Reply answer(const protocol::Open& request) {
    try {
      executor_.emplace(request.address, request.settings,
                        [this](Activity activity) { channel_.send(protocol::encode(protocol::Reply(activity))); });
      if (request.measures) executor_->warm_up();
      return protocol::Opened{};
    } catch (const DeviceError& error) {
      return protocol::Opened{error.what()};
    }
  }

  protocol::Reply answer(const protocol::Build& request) {
    return protocol::Done{executor_.value().build(request.source, request.options), executor_->sound()};
  }

  protocol::Reply answer(const protocol::Run& request) {
    const auto& live = request.live_arrays;
    std::erase_if(arrays_, [&](const auto& entry) { return std::count(live.begin(), live.end(), entry.first) == 0; });
    std::size_t next = 0;
    const auto map = [&](const protocol::ArrayHandle& handle, bool writable) {
      Descriptor descriptor = std::move(descriptors_.at(next++));
      auto& array = arrays_[handle.id];
      if (!array || writable) {
        array = std::make_shared<SharedArray>(std::move(descriptor), handle.id, handle.type, handle.size, writable);
      }
      return array;
    };
    JobData data;
    for (const auto& handle : request.initial) data.initial.push_back(handle ? map(*handle, false) : nullptr);
    for (const auto& handle : request.expected) data.expected.push_back(map(handle, false));
    if (request.product) data.product = map(*request.product, true);
    Outcome outcome = executor_.value().run(request.job, data);
    // From here on it is a reference, which no wild write may reach.
    if (request.product) arrays_.erase(request.product->id);
    return protocol::Done{std::move(outcome), executor_->sound()};
  }

  Channel channel_{Descriptor(Process::channel_descriptor)};
  std::vector<Descriptor> descriptors_;
  std::optional<Executor> executor_;
  std::map<std::uint64_t, std::shared_ptr<SharedArray>> arrays_;
};

}  // namespace

void serve() {
  // A driver may start a linker, which must not keep the channel open after this process dies.
  fcntl(Process::channel_descriptor, F_SETFD, FD_CLOEXEC);
  mend_loader_environment();
  Server server;
  server.run();
  _exit(0);  // Drivers are at their worst in destructors, and the system frees all that they would.
}

}  // namespace cltune
