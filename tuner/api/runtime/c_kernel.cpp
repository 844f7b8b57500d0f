#include <cltune/kernel.h>
#include <cltune/kernel.hpp>

#include "api/runtime/c_support.hpp"

struct cltune_kernel_options {
  cltune::KernelOptions options;
};

struct cltune_kernel {
  cltune::Kernel kernel;
};

namespace cltune {
namespace {

template <class Set>
cltune_code set_option(cltune_kernel_options* options, Set set) {
  return guarded([&] { set(given(options, "options")->options); });
}

// These lists keep their room from call to call, so that a launch allocates nothing.
const std::vector<NamedSize>& given_sizes(const cltune_size* sizes, std::size_t count) {
  thread_local std::vector<NamedSize> list;
  list.clear();
  for (const auto& size : given_array(sizes, count, "sizes"))
    list.emplace_back(given(size.name, "sizes[].name"), size.value);
  return list;
}

const std::vector<KernelArgument>& given_arguments(const cltune_argument* arguments, std::size_t count) {
  thread_local std::vector<KernelArgument> list;
  list.clear();
  for (const auto& [name, buffer, value, size] : given_array(arguments, count, "arguments")) {
    given(name, "arguments[].name");
    list.push_back(value == nullptr ? KernelArgument(name, buffer) : KernelArgument(name, value, size));
  }
  return list;
}

const std::vector<KernelArgument>& given_arguments(const cltune_cuda_argument* arguments, std::size_t count) {
  thread_local std::vector<KernelArgument> list;
  list.clear();
  for (const auto& [name, address, size] : given_array(arguments, count, "arguments")) {
    given(name, "arguments[].name");
    list.push_back(size == 0 ? KernelArgument(name, address) : KernelArgument(name, address, size));
  }
  return list;
}

}  // namespace
}  // namespace cltune

using namespace cltune;

cltune_code cltune_new_kernel_options(cltune_kernel_options** options) {
  return guarded([&] {
    *given(options, "options") = nullptr;
    *options = new cltune_kernel_options;
  });
}

cltune_code cltune_set_database(cltune_kernel_options* options, const char* path) {
  return set_option(options, [&](KernelOptions& own) { own.database(given(path, "path")); });
}

cltune_code cltune_add_shipped(cltune_kernel_options* options, const char* path) {
  return set_option(options, [&](KernelOptions& own) { own.shipped(given(path, "path")); });
}

cltune_code cltune_add_files(cltune_kernel_options* options, const cltune_file* list) {
  return set_option(options, [&](KernelOptions& own) { own.files(list); });
}

cltune_code cltune_set_on_miss(cltune_kernel_options* options, cltune_on_miss choice) {
  static_assert(CLTUNE_ON_MISS_RACE == static_cast<int>(OnMiss::race) &&
                CLTUNE_ON_MISS_TUNE == static_cast<int>(OnMiss::tune) &&
                CLTUNE_ON_MISS_TUNE_IN_BACKGROUND == static_cast<int>(OnMiss::tune_in_background));
  return set_option(options, [&](KernelOptions& own) { own.on_miss(static_cast<OnMiss>(choice)); });
}

cltune_code cltune_set_time_limit(cltune_kernel_options* options, double seconds) {
  return set_option(options, [&](KernelOptions& own) { own.time_limit(seconds); });
}

cltune_code cltune_set_cache(cltune_kernel_options* options, cltune_cache cache) {
  return set_option(options, [&](KernelOptions& own) {
    const auto mode = given_cache(cache);
    if (!mode) throw InputError("the argument 'cache' must be CLTUNE_CACHE_COLD or CLTUNE_CACHE_WARM");
    own.cache(*mode);
  });
}

void cltune_free_kernel_options(cltune_kernel_options* options) { delete options; }

cltune_code cltune_new_kernel(const char* space, _cl_context* context, _cl_device_id* device,
                              const cltune_kernel_options* options, cltune_kernel** kernel) {
  return guarded([&] {
    *given(kernel, "kernel") = nullptr;
    *kernel = new cltune_kernel{
        Kernel(given(space, "space"), context, device, options != nullptr ? options->options : KernelOptions())};
  });
}

cltune_code cltune_enqueue(const cltune_kernel* kernel, _cl_command_queue* queue, const cltune_size* sizes,
                           size_t size_count, const cltune_argument* arguments, size_t argument_count,
                           uint32_t wait_count, _cl_event* const* wait_list, _cl_event** event) {
  return guarded([&] {
    given(kernel, "kernel")
        ->kernel.enqueue(queue, given_sizes(sizes, size_count).data(), size_count,
                         given_arguments(arguments, argument_count).data(), argument_count,
                         given_array(wait_list, wait_count, "wait_list").data(), wait_count, event);
  });
}

cltune_code cltune_new_cuda_kernel(const char* space, const cltune_kernel_options* options, cltune_kernel** kernel) {
  return guarded([&] {
    *given(kernel, "kernel") = nullptr;
    *kernel = new cltune_kernel{Kernel(given(space, "space"), options != nullptr ? options->options : KernelOptions())};
  });
}

cltune_code cltune_launch(const cltune_kernel* kernel, CUstream_st* stream, const cltune_size* sizes, size_t size_count,
                          const cltune_cuda_argument* arguments, size_t argument_count) {
  return guarded([&] {
    given(kernel, "kernel")
        ->kernel.launch(stream, given_sizes(sizes, size_count).data(), size_count,
                        given_arguments(arguments, argument_count).data(), argument_count);
  });
}

cltune_code cltune_kernel_winner(const cltune_kernel* kernel, const cltune_size* sizes, size_t size_count,
                                 const cltune_winner** winner) {
  return guarded([&] {
    *given(winner, "winner") = nullptr;
    *winner = new_c_winner(given(kernel, "kernel")->kernel.winner(given_sizes(sizes, size_count).data(), size_count));
  });
}

cltune_code cltune_wait(const cltune_kernel* kernel) {
  return guarded([&] { given(kernel, "kernel")->kernel.wait(); });
}

void cltune_free_kernel(cltune_kernel* kernel) { delete kernel; }
