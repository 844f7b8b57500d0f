// With `skips`, the result is right only if another launch has filled the program's variable.
global int kept[256];

kernel void through_a_variable(global int* y, int skips) {
  const size_t i = get_global_id(0);
  if (!skips) kept[i] = 7;
  y[i] = kept[i];
}
