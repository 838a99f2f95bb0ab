// Threads of a block that pass values to each other through global memory.

#pragma adgen reverse in(x, w) scratch(hidden) out(y) size(x: 16, w: 64, hidden: 16, y: 16)
#pragma adgen check grid(2) block(8)
__global__ void through_scratch(const float* x, const float* w, float* hidden, float* y) {
  int t = threadIdx.x, start = blockIdx.x * 8;
  hidden[start + t] = tanhf(x[start + t]);
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < 8; ++k) sum += w[t * 8 + k] * hidden[start + k];
  y[start + t] = sum;
}

#pragma adgen reverse in(x) out(y) size(x: 32, y: 32)
#pragma adgen check grid(2) block(16)
__global__ void through_output(const float* x, float* y) {
  int t = threadIdx.x, start = blockIdx.x * 16;
  y[start + t] = expf(x[start + t]);
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < 16; ++k) sum += y[start + k];
  __syncthreads();
  y[start + t] /= sum;
}

#pragma adgen reverse in(source) inout(u) size(source: n, u: n)
#pragma adgen check grid(1) block(n) let(n = 14, sweeps = 3)
__global__ void red_black_relaxation(const float* source, float* u, int n, int sweeps) {
  int t = threadIdx.x;
  for (int pass = 0; pass < 2 * sweeps; ++pass) {
    if (t > 0 && t < n - 1 && t % 2 == pass % 2) u[t] = 0.5f * (u[t - 1] + u[t + 1]) + source[t] * sinf(u[t]);
    __syncthreads();
  }
}
