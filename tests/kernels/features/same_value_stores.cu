// Threads that store one value to one element are no race, though the adjoint must count and undo that store once.

// The adjoint needs the old values.
#pragma adgen reverse in(x) out(y) scratch(gain) size(x: 8, ids: 8, reached: 8, gain: 1, y: 8)
#pragma adgen check grid(1) block(8) let(steps = 3) fill(ids: random(0, 3))
__global__ void many_writers(const float* x, const int* ids, bool* reached, float* gain, float* y, int steps) {
  float value = x[threadIdx.x];
  for (int step = 0; step < steps; ++step) {
    value = reached[threadIdx.x] ? 3 * value : sinf(value);
    gain[0] = x[step] * x[step + 1];
    __syncthreads();
    reached[ids[threadIdx.x] + step] = true;
    value += value * gain[0];
    __syncthreads();
  }
  y[threadIdx.x] = value;
}

// No barrier follows the last trip's store, so one thread may undo it before another has made it.
#pragma adgen reverse in(x) out(y) size(x: 4, reached: 1, y: 4)
#pragma adgen check grid(1) block(4) let(steps = 2)
__global__ void store_ends_the_trip(const float* x, short* reached, float* y, int steps) {
  float value = x[threadIdx.x];
  for (int step = 0; step < steps; ++step) {
    __syncthreads();
    value = reached[0] ? 3 * value : value * value;
    __syncthreads();
    reached[0] = 1;
  }
  y[threadIdx.x] = value;
}

// There is no barrier at all, and the writers are in several blocks.
#pragma adgen reverse inout(z) size(z: 4 * m + 1)
#pragma adgen check grid(2) block(2) let(m = 5)
__global__ void scan_then_flag(float* z, int m) {
  float* row = z + (blockIdx.x * blockDim.x + threadIdx.x) * m;
  for (int k = 1; k < m; ++k) row[k] = sinf(row[k]) * row[k - 1];
  z[4 * m] = 1;
}

// The threads along y do all the same.
#pragma adgen reverse inout(z) size(z: 2)
#pragma adgen check grid(1) block(2, 2) let(steps = 2)
__global__ void twins(float* z, int steps) {
  for (int step = 0; step < steps; ++step) {
    const float value = z[threadIdx.x];
    __syncthreads();
    z[threadIdx.x] = value * value + 0.5f;
    __syncthreads();
  }
}

// Here each twin adds a term, and all read the sum.
#pragma adgen reverse in(x) inout(z) out(y) size(x: 2, z: 2, y: 2)
#pragma adgen check grid(1) block(2, 3)
__global__ void twins_add(const float* x, float* z, float* y) {
  atomicAdd(&z[threadIdx.x], x[threadIdx.x]);
  __syncthreads();
  y[threadIdx.x] = z[threadIdx.x] * z[threadIdx.x];
}
