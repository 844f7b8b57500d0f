#include "worker/serve.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <utility>

#include <cltune/error.hpp>

#include "cuda/discovery.hpp"
#include "opencl/discovery.hpp"
#include "platform/channel.hpp"
#include "platform/loader_environment.hpp"
#include "platform/priority.hpp"
#include "platform/process.hpp"
#include "worker/measurer.hpp"

namespace cltune {
namespace {

std::unique_ptr<Device> device_for(const protocol::Open& request) {
  if (request.only_builds_for) return cuda::compiler_for(*request.only_builds_for);
  return request.address.language == Language::cuda ? cuda::open_device(static_cast<int>(request.address.device))
                                                    : open_device(request.address);
}

class Server {
 public:
  void run() {
    while (auto packet = channel_.receive()) {
      const auto request = protocol::decode_request(packet->bytes);
      if (!request) return;
      descriptors_ = std::move(packet->descriptors);
      const protocol::Reply reply = answer_or_fault(*request);
      std::fflush(nullptr);  // Flush what a kernel printed.
      channel_.send(protocol::encode(reply));
    }
  }

 private:
  protocol::Reply answer_or_fault(const protocol::Request& request) {
    try {
      return std::visit([this](const auto& held) { return this->answer(held); }, request);
    } catch (const std::bad_alloc&) {
      return EnvironmentFault{"the host ran out of memory"};
    } catch (const std::exception& error) {
      if (is_expected(error)) return EnvironmentFault{error.what()};
      return protocol::InternalError{error.what()};
    }
  }

  protocol::Reply answer(const protocol::ListDevices& request) {
    if (!discoveries_.contains(request.language))
      discoveries_[request.language] =
          request.language == Language::cuda ? cuda::discover_devices() : discover_devices();
    return discoveries_[request.language];
  }

  protocol::Reply answer(const protocol::EndRun& /*request*/) {
    arrays_.clear();
    if (measurer_) measurer_->end_run();
    return protocol::Done{{}, !measurer_ || measurer_->reusable()};
  }

  protocol::Reply answer(const protocol::Open& request) {
    const std::string opening = protocol::encode(protocol::Request(request));
    if (opened_ == opening) return protocol::Opened{};
    try {
      measurer_.emplace(device_for(request), request.settings, [this](Activity activity) {
        reclaim_abort_handler();
        channel_.send(protocol::encode(protocol::Reply(activity)));
      });
      if (request.measures) measurer_->warm_up();
      opened_ = opening;
      return protocol::Opened{};
    } catch (const DriverError& error) {
      throw DeviceError(error.text);
    }
  }

  protocol::Reply answer(const protocol::Build& request) {
    // Builders fill all the cores, but the device stands still while the references or the next job are being made.
    if (request.for_others && !std::exchange(has_stepped_back_, true)) lower_priority();
    return measurer_.value().build(request);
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
    JobData data{.verify_function = std::bind_front(&Server::ask_verify_function, this)};
    const bool overwrites = request.job.task == Task::launch;
    for (const auto& handle : request.initial) data.initial.push_back(handle ? map(*handle, overwrites) : nullptr);
    for (const auto& handle : request.expected) data.expected.push_back(map(handle, false));
    if (request.produced) data.produced = map(*request.produced, true);
    Outcome outcome = measurer_.value().run(request.job, data);
    // The array is a reference from here on, so drop the writable mapping before a stray write can reach it.
    if (request.produced) arrays_.erase(request.produced->id);
    return protocol::Done{std::move(outcome), measurer_->reusable()};
  }

  static protocol::Reply answer(const protocol::VerifyAnswer& /*request*/) {
    return protocol::InternalError{"an answer came that was not asked for"};
  }

  std::optional<std::string> ask_verify_function(const std::vector<std::string>& words,
                                                 const std::vector<std::shared_ptr<SharedArray>>& buffers) const {
    protocol::VerifyQuestion question{words};
    std::vector<int> descriptors;
    for (const auto& buffer : buffers) question.buffers.push_back(protocol::handle_of(*buffer, descriptors));
    channel_.send(protocol::encode(protocol::Reply(question)), descriptors);
    const auto packet = channel_.receive();
    const auto request = packet ? protocol::decode_request(packet->bytes) : std::nullopt;
    if (!request) throw DeviceError("the tuning process has ended");
    return std::get<protocol::VerifyAnswer>(*request).refusal;
  }

  Channel channel_{become_worker()};
  std::vector<Descriptor> descriptors_;
  std::map<Language, Discovery> discoveries_;
  std::string opened_;  // The encoded request that measurer_ was made for.
  std::optional<Measurer> measurer_;
  bool has_stepped_back_ = false;
  std::map<std::uint64_t, std::shared_ptr<SharedArray>> arrays_;
};

}  // namespace

void serve() {
  fix_loader_environment();
  Server server;
  server.run();
  std::_Exit(0);  // Skip the drivers' unreliable destructors. The system frees everything anyway.
}

}  // namespace cltune
