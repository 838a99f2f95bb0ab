// Barriers in loops of several kinds, and in the helpers that they call.

#pragma adgen reverse in(u, rate) out(y) size(u: 16, y: 16)
#pragma adgen check grid(1) block(16) let(rate = 0.2f, steps = 0)
#pragma adgen check grid(1) block(16) let(rate = 0.2f, steps = 5)
#pragma adgen check grid(1) block(16) let(rate = 0.02f, steps = 70)
__global__ void diffuse(const float* u, float* y, float rate, int steps) {
  __shared__ float buffers[2][16];
  float *current = buffers[0], *next = buffers[1];
  int t = threadIdx.x;
  current[t] = u[t];
  __syncthreads();
  for (int step = 0; step < steps; ++step) {
    next[t] = current[t] + rate * (current[(t + 15) % 16] + current[(t + 1) % 16] - 2 * sinf(current[t]));
    __syncthreads();
    float* held = current;
    current = next;
    next = held;
  }
  y[t] = current[t];
}

#pragma adgen reverse in(x) out(y) size(x: 32, y: 32)
#pragma adgen check grid(2) block(16) fill(x: random(1, 3))
__global__ void damp_until_small(const float* x, float* y) {
  __shared__ float values[16];
  int t = threadIdx.x, i = blockIdx.x * 16 + t;
  float value = x[i];
  do {
    values[t] = value;
    __syncthreads();
    value = 0.5f * value + 0.2f * tanhf(values[(t + 1) % 16]);
  } while (__syncthreads_or(value > 0.5f));
  y[i] = value;
}

__device__ float block_sum(float value) {
  __shared__ float terms[16];
  terms[threadIdx.x] = value;
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < 16; ++k) sum += terms[k];
  __syncthreads();
  return sum;
}

#pragma adgen reverse in(x) out(y) size(x: rows * 16, skip: rows, y: rows * 16)
#pragma adgen check grid(2) block(16) let(rows = 5) fill(skip: index() == 2)
__global__ void normalize_rows(const float* x, const int* skip, float* y, int rows) {
  for (int row = blockIdx.x; row < rows; row += gridDim.x) {
    if (skip[row]) continue;
    int i = row * 16 + threadIdx.x;
    float centred = x[i] - block_sum(x[i]) / 16;
    y[i] = centred * rsqrtf(block_sum(centred * centred) / 16 + 1e-5f);
  }
}
