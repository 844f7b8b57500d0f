// Loads the winner of search_spaces/sum.json from C99, and launches it.
//
//   cltune run sum
//   load_winner_c [N [DATABASE]]

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <cltune/runtime.h>

static void fail(const char* message) {
  fprintf(stderr, "error: %s\n", message);
  exit(1);
}

static void check(cltune_code code) {
  if (code != CLTUNE_OK) fail(cltune_error_message());
}

static void check_cl(cl_int code) {
  if (code == CL_SUCCESS) return;
  fprintf(stderr, "error: OpenCL error %d\n", code);
  exit(1);
}

static float* allocate(size_t bytes) {
  float* memory = malloc(bytes);
  if (memory == NULL) fail("out of memory");
  return memory;
}

// The first GPU on any platform, else the first CPU, as cltune itself chooses.
static cl_device_id pick_device(void) {
  enum { most_platforms = 16 };
  const cl_device_type types[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_CPU};
  cl_platform_id platforms[most_platforms];
  cl_uint count = 0;
  cl_device_id device = NULL;
  check_cl(clGetPlatformIDs(most_platforms, platforms, &count));
  for (size_t t = 0; t < 2; ++t) {
    for (cl_uint p = 0; p < count && p < most_platforms; ++p) {
      if (clGetDeviceIDs(platforms[p], types[t], 1, &device, NULL) == CL_SUCCESS) return device;
    }
  }
  fail("there is no OpenCL device");
  return NULL;
}

static cl_kernel build_kernel(cl_context context, const cltune_winner* winner) {
  cl_int code = CL_SUCCESS;
  const char* source = winner->source;
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &code);
  check_cl(code);
  check_cl(clBuildProgram(program, 0, NULL, winner->options, NULL, NULL));
  cl_kernel kernel = clCreateKernel(program, winner->steps[0].kernel, &code);
  check_cl(code);
  clReleaseProgram(program);
  return kernel;
}

static double sum_on_device(cl_device_id device, const cltune_winner* winner, float* values, cl_ulong n) {
  cl_int code = CL_SUCCESS;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
  check_cl(code);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, &code);
  check_cl(code);

  size_t partial_bytes = 0;
  check(cltune_buffer_bytes(winner, "partial", &partial_bytes));
  cl_mem x = clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, n * sizeof(float), values, &code);
  check_cl(code);
  cl_mem sums = clCreateBuffer(context, CL_MEM_WRITE_ONLY, partial_bytes, NULL, &code);
  check_cl(code);

  const cltune_step* step = &winner->steps[0];
  cl_kernel kernel = build_kernel(context, winner);
  check_cl(clSetKernelArg(kernel, 0, sizeof(cl_mem), &x));
  check_cl(clSetKernelArg(kernel, 1, sizeof(cl_mem), &sums));
  check_cl(clSetKernelArg(kernel, step->local_arguments[0].position, step->local_arguments[0].bytes, NULL));
  check_cl(clSetKernelArg(kernel, 3, sizeof n, &n));
  check_cl(clEnqueueNDRangeKernel(queue, kernel, step->dimensions, NULL, step->global, step->local, 0, NULL, NULL));

  float* partial = allocate(partial_bytes);
  check_cl(clEnqueueReadBuffer(queue, sums, CL_TRUE, 0, partial_bytes, partial, 0, NULL, NULL));
  double total = 0;
  for (size_t k = 0; k < partial_bytes / sizeof(float); ++k) total += partial[k];

  free(partial);
  clReleaseKernel(kernel);
  clReleaseMemObject(sums);
  clReleaseMemObject(x);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return total;
}

int main(int argc, char** argv) {
  const double asked = argc > 1 ? strtod(argv[1], NULL) : 1e7;
  if (!(asked >= 1 && asked <= 1e12)) fail("N is a number from 1 to 1e12");
  const cltune_size n = {"n", (int64_t)asked};
  cl_device_id device = pick_device();

  cltune_database* results = NULL;
  const cltune_winner* winner = NULL;
  check(cltune_open(argc > 2 ? argv[2] : NULL, &results));
  check(cltune_ignore_imports(results)); /* Other tuners' results have no source to build. */
  const cltune_code found = cltune_best(results, "sum", device, &n, 1, CLTUNE_CACHE_ANY, &winner);
  cltune_close(results);
  check(found);

  int64_t local_size = 0;
  int64_t workgroups = 0;
  const char* pattern = NULL;
  check(cltune_get_int(winner, "local_size", &local_size));
  check(cltune_get_int(winner, "workgroups", &workgroups));
  check(cltune_get_string(winner, "pattern", &pattern));
  printf("match   %s\n", cltune_match_name(winner->match));
  printf("winner  local_size=%" PRId64 " pattern=%s workgroups=%" PRId64 "\n", local_size, pattern, workgroups);

  float* values = allocate((size_t)n.value * sizeof(float));
  double expected = 0;
  for (int64_t k = 0; k < n.value; ++k) expected += values[k] = (float)(k % 7);
  const double total = sum_on_device(device, winner, values, (cl_ulong)n.value);
  printf("sum     %g, expected %g\n", total, expected);

  free(values);
  cltune_free_winner(winner);
  return total >= expected * (1 - 1e-4) && total <= expected * (1 + 1e-4) ? 0 : 1;
}
