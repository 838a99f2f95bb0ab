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

// The place of the result is worked out after the loop, in steps that each use the last twice.
// expect-output: if (adgen::any_lane(d_y[place] != 0.0f))
#pragma adgen reverse in(x) out(y) size(x: n * k, y: 4 * n)
#pragma adgen check grid(1) block(32) let(n = 20, k = 5)
__global__ void hashed_place(const float* x, float* y, int n, int k) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float sum = 0;
  for (int j = 0; j < k; ++j) sum += x[i * k + j];
  unsigned a = i * 2654435761u, b = a ^ a >> 15, c = b ^ b >> 13, d = c ^ c >> 16;
  int place = 4 * i + int(d % 4);
  y[place] = sinf(sum);
}
