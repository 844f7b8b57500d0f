#pragma once

#include <memory_resource>

#include "api/python/bindings.hpp"
#include "api/runtime/application_launch.hpp"
#include "opencl/handles.hpp"

/// Reads the objects of PyOpenCL, PyTorch and CuPy, and follows their manners. This is in C++ because every launch pays
/// for it.
namespace cltune::python {

/// An array, a buffer or an image of a call.
struct GivenMemory {
  _cl_mem* handle = nullptr;  ///< Null for any other value, and for an empty array.
  MemoryPlace place;          ///< Of the bytes that the call means. For a view, they are a part of the handle's.
  bool starts_at_handle = true;
  bool fills_handle = true;
  void* address = nullptr;  ///< For CUDA, in place of the handle. It is also the place's offset.
  nb::object events;        ///< An array's list of the commands that write it.
};

/// The queue and the arguments of one call of a Kernel.
struct Call {
  /// `given` starts with the queue, or for CUDA with a stream's handle, or None for the arrays' current stream. It
  /// accepts any objects, but may throw what their attributes do.
  explicit Call(nb::tuple given);

  nb::handle value(std::size_t k) const { return PyTuple_GET_ITEM(values.ptr(), static_cast<Py_ssize_t>(k) + 1); }

  /// Whether two arguments have bytes in common.
  bool overlap(std::size_t a, std::size_t b) const;

  /// Whether two arguments are the very same bytes.
  bool coincide(std::size_t a, std::size_t b) const;

  /// For all lists that last as long as the call. Taking them from the heap would add a tenth to a launch's cost.
  std::array<std::byte, 3072> room;
  mutable std::pmr::monotonic_buffer_resource arena{room.data(), room.size()};

  nb::tuple values;
  _cl_command_queue* queue = nullptr;  ///< Null for CUDA.
  DeviceQueue* stream = nullptr;
  std::pmr::vector<GivenMemory> memory{&arena};  ///< For each argument.

  /// Calls with equal keys have the same space, apart from their numbers and lengths. The key holds the context, the
  /// device, each argument's type, dtype, order or image format, which arrays are empty, and which overlap.
  using Key = std::pmr::vector<std::int64_t>;
  Key key{&arena};
};

/// Appends what decides how a value that is no array can be passed.
void read_value(nb::handle value, Call::Key& key);

/// Sets the stream, the memory and the key of a call with PyTorch's or CuPy's arrays.
void read_cuda_call(Call& call);

/// Gives a CUDA call's arrays to a launch. One that is not aligned as a tuning's buffers are is copied, and back.
class LentTensors {
 public:
  LentTensors(const Call& call, Device& device) : call_(call), device_(device) {}

  const void* lend(std::size_t k, bool is_written);
  void take_back();

 private:
  const Call& call_;
  Device& device_;
  std::vector<Owned<DeviceMemory>> copies_;
  std::vector<std::pair<const GivenMemory*, DeviceMemory*>> written_;
};

/// Gives a call's arrays to a launch, and keeps their events.
///
/// A kernel cannot take a pointer into a buffer, so a view becomes a sub-buffer. Where its offset does not suit the
/// device, the launch works on a copy, which then replaces the view's bytes if the launch writes them.
class LentArrays {
 public:
  /// `wait_for` is None, or a list or tuple of events.
  LentArrays(const Call& call, nb::handle wait_for, Device& device);

  /// The buffer that holds argument `k` from its first byte. It needs no interpreter's lock.
  _cl_mem* lend(std::size_t k, bool is_written);

  /// What the launch waits for, once all is lent.
  std::span<DeviceEvent* const> wait_list() const { return waits_; }

  /// Enqueues the copies back into views, and gives the event of the last. It needs no interpreter's lock.
  SharedEvent take_back(SharedEvent launch);

  /// The PyOpenCL event for the call's end, which each written array then holds in place of those that it follows.
  nb::object announce(DeviceEvent* end) const;

 private:
  void wait_for_array(nb::handle events);
  void add_wait(nb::handle event, DeviceEvent* handle);
  SharedEvent copy(std::span<DeviceEvent* const> after, const CopyEnd& from, const CopyEnd& to, std::uint64_t bytes);

  const Call& call_;
  Device& device_;
  std::pmr::vector<DeviceEvent*> waits_{&call_.arena};
  std::pmr::vector<nb::object> awaited_{&call_.arena};  // Another thread may take them out of their lists.
  std::vector<Owned<DeviceMemory>> made_;
  std::vector<SharedEvent> copies_in_;
  std::pmr::vector<std::pair<const GivenMemory*, DeviceMemory*>> written_{
      &call_.arena};  // Each with its copy, if it has one.
};

}  // namespace cltune::python
