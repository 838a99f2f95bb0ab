// Blocks at CUDA's limits, which leave the adjoint no spare shared memory or few registers.

constexpr int kCapacity = 48 * 1024 / sizeof(float);

#pragma adgen reverse in(x) out(y) size(x: 128, y: 128)
#pragma adgen check grid(2) block(64)
__global__ void full_static_table(const float* x, float* y) {
  __shared__ float table[kCapacity];
  int t = threadIdx.x, i = blockIdx.x * 64 + t;
  for (int k = t; k < kCapacity; k += 64) table[k] = x[i] * (1 + 1e-4f * k);
  __syncthreads();
  y[i] = table[kCapacity - 1 - t] * table[191 * t];
}

#pragma adgen reverse in(x) out(y) size(x: 128, y: 128)
#pragma adgen check grid(2) block(64) shared(48 * 1024)
__global__ void full_dynamic_table(const float* x, float* y) {
  extern __shared__ float rows[];
  constexpr int width = kCapacity / 64;
  int t = threadIdx.x, i = blockIdx.x * 64 + t;
  rows[t * width] = sinf(x[i]);
  rows[t * width + width - 1] = cosf(x[i]);
  __syncthreads();
  y[i] = rows[(63 - t) * width] * rows[(t + 1) % 64 * width + width - 1];
}

#pragma adgen reverse in(x) out(y) size(x: n, y: n)
#pragma adgen check grid(1) block(1024) let(n = 1000)
__global__ void rms_norm(const float* x, float* y, int n) {
  __shared__ float warp_sums[32];
  int t = threadIdx.x;
  float value = t < n ? x[t] : 0, sum = value * value;
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_down_sync(0xffffffff, sum, offset);
  if (t % 32 == 0) warp_sums[t / 32] = sum;
  __syncthreads();
  float total = 0;
  for (int warp = 0; warp < 32; ++warp) total += warp_sums[warp];
  if (t < n) y[t] = value * rsqrtf(total / n);
}
