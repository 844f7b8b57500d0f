#include "worker/worker_device.hpp"

#include "core/estimate.hpp"

namespace cltune {

WorkerDevice::WorkerDevice(std::unique_ptr<Device> opened, const DeviceSettings& settings)
    : device(std::move(opened)),
      queue{*device, queues.emplace_back(device->open_queue(nullptr)).handle.get()},
      programs(*device, settings.binary_cache),
      blocks(queue, settings.guard_bytes, settings.most_slack_bytes),
      is_watched(settings.is_watched) {}

// Some drivers give every command the same timestamps, or none. No device fills a buffer in under 0.1 us.
void WorkerDevice::check_profiling_clock() {
  constexpr std::size_t bytes = 1 << 18;
  const Owned<DeviceMemory> buffer = device->allocate(bytes, Memory::device, nullptr);
  std::array<EventTimes, 2> fills;
  for (EventTimes& times : fills) {
    Owned<DeviceEvent> event;
    device->fill({queue.handle, {}, &event}, buffer.get(), {0, bytes}, std::string(sizeof(std::uint32_t), '\0'));
    device->stage_of(event.get(), /*wait=*/true);
    times = device->times_of(event.get());
  }
  const auto& [first, second] = fills;
  has_profiling_clock = (first.start != second.start || first.end != second.end) &&
                        (first.end > first.start + 100 || second.end > second.start + 100);
  if (!device->facts().events_are_commands) return;
  std::array<Owned<DeviceEvent>, 16> marks;
  {
    const auto held = checks.hold();
    for (auto& mark : marks) device->mark({queue.handle, {}, &mark});
  }
  queue.finish();
  std::vector<double> gaps;
  for (std::size_t k = 1; k < marks.size(); ++k)
    gaps.push_back(
        static_cast<double>(device->times_of(marks.at(k).get()).end - device->times_of(marks.at(k - 1).get()).end));
  event_ns = estimate_median(gaps).median;
}

bool WorkerDevice::still_works() const try {
  for (const auto& one : queues) device->flush(one.handle.get(), /*wait=*/true);
  const std::uint32_t word = 0;
  queue.copy(on_host(&word), {device->allocate(sizeof word, Memory::device, nullptr).get()}, sizeof word);
  return true;
} catch (const DriverError&) {
  return false;
}

}  // namespace cltune
