typedef struct { uchar kind; float position; float speed; } Particle;

kernel void move_aos(global Particle* particles) {
  global Particle* own = particles + get_global_id(0);
  own->position += WRONG ? -own->speed : own->speed;
}

kernel void move_soa(global float* fields) {
  const size_t n = get_global_size(0);
  global float* position = fields + n + get_global_id(0);
  *position += WRONG ? -position[n] : position[n];
}
