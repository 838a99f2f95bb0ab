// Conditions that seem to prove more than they do: about who owns an element, what was stored, or a loop's length.

#pragma adgen reverse in(a, ridge) out(y) size(a: 2*n*n, ridge: 2, y: 2*n*n)
#pragma adgen check grid(1,1,2) block(8,8) let(n = 8)
__global__ void regularise(const float* a, const float* ridge, float* y, int n) {
  int r = threadIdx.y, c = threadIdx.x, b = blockIdx.z;
  float v = a[(b * n + r) * n + c];
  if (r == c) v += ridge[b];
  y[(b * n + r) * n + c] = v;
}

#pragma adgen reverse in(x) out(y) size(x: n*n, y: n)
#pragma adgen check grid(2,2) block(4,4) let(n = 8)
__global__ void diag(const float* x, float* y, int n) {
  int r = blockIdx.y * blockDim.y + threadIdx.y, c = blockIdx.x * blockDim.x + threadIdx.x;
  if (r == c) y[0] = x[0];
}

#pragma adgen reverse in(x) out(y) size(x: 64, y: 2, keep: 2)
#pragma adgen check grid(2) block(32) fill(keep: index())
__global__ void sum_then_discard(const float* x, float* y, const int* keep) {
  int t = threadIdx.x, b = blockIdx.x;
  if (t == 0) y[b] = 0;
  __syncthreads();
  atomicAdd(&y[b], x[b * 32 + t]);
  __syncthreads();
  if (t == 0 && !keep[b]) y[b] = 0;
}

#pragma adgen reverse in(x) inout(z) size(x: 16, z: 16)
#pragma adgen check grid(1) block(16)
__global__ void wrapping_guard(const float* x, float* z) {
  unsigned t = threadIdx.x;
  if (t - 1 < 8) z[t] = x[t];
  if (t < 9) z[t] = z[t] * z[t];
}

#pragma adgen reverse in(x) inout(z) size(x: 8, z: 8)
#pragma adgen check grid(1) block(8)
__global__ void never_reset(const float* x, float* z) {
  int i = threadIdx.x;
  bool reset = false;
  if (reset) z[i] = 1;
  z[i] = z[i] * x[i];
}

#pragma adgen reverse in(x) out(y) size(x: 32, y: 32)
#pragma adgen check grid(1) block(32) let(n = 40, limit = ~size_t(0))
__global__ void no_limit(const float* x, float* y, size_t n, size_t limit) {
  float v = x[threadIdx.x];
  size_t steps = min(n, limit);
  for (size_t j = 0; j < steps; ++j) v = sinf(v) + 0.1f * v;
  y[threadIdx.x] = v;
}

#pragma adgen reverse in(x) out(y) size(x: 64, y: 8)
#pragma adgen check grid(1) block(8) let(limit = -1)
__global__ void negative_limit(const float* x, float* y, int limit) {
  float v = x[threadIdx.x];
  if (threadIdx.x < limit) { for (int j = 0; j < (int)threadIdx.x; ++j) v = sinf(v) + 0.1f * v; }
  y[threadIdx.x] = v;
}

#pragma adgen reverse in(x) out(y) size(x: 64, y: 64)
#pragma adgen check grid(1) block(16) let(shift = -4, n = 16)
__global__ void out_of_range(const float* x, float* y, int shift, int n) {
  int i = threadIdx.x;
  float v = x[i];
  if ((unsigned)(i + shift) >= (unsigned)n)
    for (int j = i; j < 16; ++j) v = sinf(v) + 0.1f * v;
  y[i] = v;
}

#pragma adgen reverse in(x) out(y) size(x: 64, y: 64)
#pragma adgen check grid(1) block(32, 2)
__global__ void warps_take_different_arms(const float* x, float* y) {
  const int i = threadIdx.y * 32 + threadIdx.x;
  if (threadIdx.y == 0)
    y[i] = __shfl_xor_sync(0xffffffff, sinf(x[i]), 16);
  else
    y[i] = __shfl_down_sync(0xffffffff, x[i] * x[i], 1);
}
