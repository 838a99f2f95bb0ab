// Work that a warp may skip if its seeds are zero. launcher/zero_seeds has the seeds for that.

// expect-output: if (adgen::any_lane(d_speed[i] != 0.0 || d_position[i] != 0.0))
#pragma adgen reverse in(start, pull) out(position, speed) size(start: n, pull: steps, position: n, speed: n)
#pragma adgen check grid(2) block(48) let(n = 70, steps = 40)
__global__ void drift(const double* start, const double* pull, double* position, double* speed, int n, int steps) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    double x = start[i], v = 0;
    for (int t = 0; t < steps; ++t) {
      v += 0.1 * pull[t] * cos(x);
      x += 0.1 * v;
    }
    position[i] = x;
    speed[i] = v;
  }
}
