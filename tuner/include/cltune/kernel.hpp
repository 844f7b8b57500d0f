#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <cltune/kernel.h>
#include <cltune/runtime.hpp>

struct CUstream_st;  // What a cudaStream_t and a CUstream point to.

namespace cltune {

/// What a Kernel does at a problem that no finished tuning on its device and driver covers.
enum class OnMiss {
  guess,               ///< Launch what a look-up predicts to be the fastest, or else the default.
  race,                ///< Try up to 8 verified configurations on the next launches, and keep the fastest.
  tune,                ///< Tune now, in other processes, and then launch the winner.
  tune_in_background,  ///< Launch the guess, and then the best tuned configuration whose buffers are alike.
};

/// How a Kernel finds its space and its results. Each setter returns the options, so that calls can be chained.
class CLTUNE_API KernelOptions {
 public:
  KernelOptions();
  KernelOptions(const KernelOptions& other);
  KernelOptions& operator=(const KernelOptions& other);
  ~KernelOptions();

  /// The user's own database, which need not exist, and to which tuning writes. By default, that of `cltune run`.
  KernelOptions& database(const std::string& path);

  /// Adds a database that came with the application. It must exist, and is only read.
  KernelOptions& shipped(const std::string& path);

  /// Gives a space, a source, an include or a shipped database as bytes. `name` is a relative path, which stands for
  /// these bytes wherever a file is named. Throws InputError for a name that is absolute or starts with "..".
  KernelOptions& file(const std::string& name, std::string_view bytes);

  /// The same for each file in a list that ends with a null name, such as CMake's cltune_embed() makes.
  KernelOptions& files(const cltune_file* list);

  KernelOptions& on_miss(OnMiss choice);

  /// How long tuning one problem may take. The default is 30 s. Throws InputError unless it is from 1 s to a week.
  KernelOptions& time_limit(double seconds);

  /// Serves and tunes only this cache mode. By default cold results come before warm ones, and tuning is cold.
  KernelOptions& cache(CacheMode mode);

  struct Data;

 private:
  friend class Kernel;
  std::unique_ptr<Data> data_;
};

/// One of a problem's sizes, as in {"n", n}.
struct NamedSize {
  template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
  NamedSize(std::string_view size_name, T size) : name(size_name), value(static_cast<std::int64_t>(size)) {}

  std::string_view name;
  std::int64_t value;
};

/// Launches a space's best configuration on the application's own context, queues and buffers. It serves only results
/// of the very source that it is given, whose values the space lists. Any number of threads may share one.
class CLTUNE_API Kernel {
 public:
  /// `space` is a file's path, or the name of one of the options' files. Throws InputError, DatabaseError or
  /// DeviceError.
  Kernel(const std::string& space, _cl_context* context, _cl_device_id* device, const KernelOptions& options = {});

  /// The same for a CUDA space, on the thread's current device, as cudaSetDevice chooses it.
  explicit Kernel(const std::string& space, const KernelOptions& options = {});

  Kernel(Kernel&&) noexcept;
  Kernel& operator=(Kernel&&) noexcept;

  /// Ends a tuning in the background. Its results so far stay, and a later tuning resumes from them.
  ~Kernel();

  /// Enqueues every step and loop of the launch, after the events in `wait_list`. If `event` is not null, it gets an
  /// event of the launch's end, which the caller releases. Sizes that are left out are the space's, and so are values.
  /// Scratch buffers may be left out. The first call at a problem looks up and builds, and so does winner().
  /// Throws InputError for a wrong name or a buffer that is missing or too small, and DeviceError if OpenCL fails.
  void enqueue(_cl_command_queue* queue, std::initializer_list<NamedSize> sizes,
               std::initializer_list<KernelArgument> arguments, const std::vector<_cl_event*>& wait_list = {},
               _cl_event** event = nullptr) const {
    enqueue(queue, sizes.begin(), sizes.size(), arguments.begin(), arguments.size(), wait_list.data(), wait_list.size(),
            event);
  }

  /// The same for lists that are put together while the program runs.
  void enqueue(_cl_command_queue* queue, const NamedSize* sizes, std::size_t size_count,
               const KernelArgument* arguments, std::size_t argument_count, _cl_event* const* wait_list,
               std::size_t wait_count, _cl_event** event) const;

  /// What enqueue() is for OpenCL, this is for CUDA. The launch follows the stream's earlier work, and the call returns
  /// without waiting for it. A null stream is the legacy default stream. Each buffer is a pointer to the device's
  /// memory, aligned to 32 bytes.
  void launch(CUstream_st* stream, std::initializer_list<NamedSize> sizes,
              std::initializer_list<KernelArgument> arguments) const {
    launch(stream, sizes.begin(), sizes.size(), arguments.begin(), arguments.size());
  }
  void launch(CUstream_st* stream, const NamedSize* sizes, std::size_t size_count, const KernelArgument* arguments,
              std::size_t argument_count) const;

  /// What enqueue() launches at that problem now. During a race, that is the first guess.
  Winner winner(std::initializer_list<NamedSize> sizes = {}) const { return winner(sizes.begin(), sizes.size()); }
  Winner winner(const NamedSize* sizes, std::size_t size_count) const;

  /// Waits until no tuning is left in the background. Throws DeviceError if one could not be run.
  void wait() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace cltune
