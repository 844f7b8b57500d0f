/* Launches tuned kernels from C99. It offers what <cltune/kernel.hpp> does, which describes each option in full.
 *
 * As in <cltune/runtime.h>, a function returns a code, and cltune_error_message() says why it failed. */
#ifndef CLTUNE_KERNEL_H
#define CLTUNE_KERNEL_H

#include <cltune/runtime.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What OpenCL's handles point to. */
struct _cl_context;
struct _cl_command_queue;
struct _cl_mem;
struct _cl_event;

/* What a cudaStream_t and a CUstream point to. */
struct CUstream_st;

/** A file's bytes under a relative path. A list of these ends with a null name. */
typedef struct cltune_file {
  const char* name;
  const void* bytes;
  size_t size;
} cltune_file;

/** What a kernel does at a problem that no finished tuning on its device and driver covers. */
typedef enum cltune_on_miss {
  CLTUNE_ON_MISS_GUESS = 0,
  CLTUNE_ON_MISS_RACE = 1,
  CLTUNE_ON_MISS_TUNE = 2,
  CLTUNE_ON_MISS_TUNE_IN_BACKGROUND = 3
} cltune_on_miss;

/** A buffer under its name in the space, as {"x", x, NULL, 0}, or a value under its name in the kernel's signature, as
 * {"alpha", NULL, &alpha, sizeof alpha}. The host's memory for a streamed buffer is given like a value. */
typedef struct cltune_argument {
  const char* name;
  struct _cl_mem* buffer;
  const void* value;
  size_t size;
} cltune_argument;

/** The same for CUDA. A buffer is the device's pointer with the size 0, as {"x", x, 0}, and a value is given as
 * {"alpha", &alpha, sizeof alpha}. */
typedef struct cltune_cuda_argument {
  const char* name;
  const void* address;
  size_t size;
} cltune_cuda_argument;

typedef struct cltune_kernel_options cltune_kernel_options;

/** Any number of threads may share one. */
typedef struct cltune_kernel cltune_kernel;

CLTUNE_API cltune_code cltune_new_kernel_options(cltune_kernel_options** options);
CLTUNE_API cltune_code cltune_set_database(cltune_kernel_options* options, const char* path);
CLTUNE_API cltune_code cltune_add_shipped(cltune_kernel_options* options, const char* path);
CLTUNE_API cltune_code cltune_add_files(cltune_kernel_options* options, const cltune_file* list);
CLTUNE_API cltune_code cltune_set_on_miss(cltune_kernel_options* options, cltune_on_miss choice);
CLTUNE_API cltune_code cltune_set_time_limit(cltune_kernel_options* options, double seconds);
CLTUNE_API cltune_code cltune_set_cache(cltune_kernel_options* options, cltune_cache cache);

/** Null is ignored. A kernel does not need the options that it was made with. */
CLTUNE_API void cltune_free_kernel_options(cltune_kernel_options* options);

/** `space` is a file's path, or the name of one of the options' files. `options` may be null. */
CLTUNE_API cltune_code cltune_new_kernel(const char* space, struct _cl_context* context, struct _cl_device_id* device,
                                         const cltune_kernel_options* options, cltune_kernel** kernel);

/** Enqueues every step and loop of the best configuration. The last three arguments are as in OpenCL's own calls. */
CLTUNE_API cltune_code cltune_enqueue(const cltune_kernel* kernel, struct _cl_command_queue* queue,
                                      const cltune_size* sizes, size_t size_count, const cltune_argument* arguments,
                                      size_t argument_count, uint32_t wait_count, struct _cl_event* const* wait_list,
                                      struct _cl_event** event);

/** The same two for a CUDA space, on the thread's current device. A null stream is the legacy default stream. */
CLTUNE_API cltune_code cltune_new_cuda_kernel(const char* space, const cltune_kernel_options* options,
                                              cltune_kernel** kernel);
CLTUNE_API cltune_code cltune_launch(const cltune_kernel* kernel, struct CUstream_st* stream, const cltune_size* sizes,
                                     size_t size_count, const cltune_cuda_argument* arguments, size_t argument_count);

/** What cltune_enqueue() launches at that problem now. Free it with cltune_free_winner(). */
CLTUNE_API cltune_code cltune_kernel_winner(const cltune_kernel* kernel, const cltune_size* sizes, size_t size_count,
                                            const cltune_winner** winner);

/** Waits until no tuning is left in the background. */
CLTUNE_API cltune_code cltune_wait(const cltune_kernel* kernel);

/** Ends any tuning in the background, and frees a kernel that no other thread still uses. Null is ignored. */
CLTUNE_API void cltune_free_kernel(cltune_kernel* kernel);

#ifdef __cplusplus
}
#endif

#endif
