kernel void copy(global const int* x, global int* y) { y[get_global_id(0)] = x[get_global_id(0)] + WRONG; }
