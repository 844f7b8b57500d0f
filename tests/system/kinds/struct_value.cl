typedef struct { short shift; } Inner;
typedef struct { char step; float4 factors; int table[3]; Inner inner; } Settings;

kernel void apply(global float* y, Settings settings) {
  const int k = get_global_id(0);
  y[k] = settings.step * k + (WRONG ? settings.factors.y : settings.factors.w) + settings.table[2] + settings.inner.shift;
}
