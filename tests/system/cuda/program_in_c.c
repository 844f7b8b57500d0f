#include <cltune/kernel.h>

int launch_from_c(const char* space, int n, const void* x, void* y, const void* weights) {
  const float gain = 5;
  const cltune_size sizes[] = {{"n", n}};
  const cltune_cuda_argument arguments[] = {
      {"x", x, 0}, {"y", y, 0}, {"weights", weights, 0}, {"gain", &gain, sizeof gain}};
  cltune_kernel* kernel = NULL;
  cltune_code code = cltune_new_cuda_kernel(space, NULL, &kernel);
  if (code == CLTUNE_OK) code = cltune_launch(kernel, NULL, sizes, 1, arguments, 4);
  cltune_free_kernel(kernel);
  return code;
}
