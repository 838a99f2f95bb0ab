// With no role clause, each floating-point parameter gets its role from how the kernel uses it.

#pragma adgen reverse size(g: n, p: n, m: n, v: n, steps: n)
#pragma adgen check grid(2) block(32) let(n = 50, rate = 0.1f, beta = 0.9) fill(v: random(0.5, 1), steps: 2)
__global__ void adam(const float* g, float* p, float* m, float* v, int* steps, float rate, double beta, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  m[i] = beta * m[i] + (1 - beta) * g[i];
  v[i] = beta * v[i] + (1 - beta) * g[i] * g[i];
  p[i] -= rate * m[i] / (1 - pow(beta, ++steps[i])) / sqrtf(v[i]);
}

#pragma adgen reverse size(x: 8, z: 8, y: 8, unused: 8)
#pragma adgen check grid(1) block(8)
__global__ void sometimes_old(float* x, float* z, float* y, [[maybe_unused]] float* unused) {
  int i = threadIdx.x;
  if (i % 2) z[i] = x[i] * x[i];
  y[i] = sinf(z[i]);
}

#pragma adgen reverse size(x: 8, z: 32, y: 4)
#pragma adgen check grid(1) block(4) let(written = 3, read = 6)
#pragma adgen check grid(1) block(4) let(written = 0, read = 2)
__global__ void partly_written(const float* x, float* z, float* y, int written, int read) {
  float* row = z + 8 * threadIdx.x;
  for (int j = 0; j < written; ++j) row[j] = x[j] * x[7];
  float sum = 0.0f;
  for (int j = 0; j < read; ++j) sum += sinf(row[j]);
  y[threadIdx.x] = sum;
}

#pragma adgen reverse size(x: 8, z: 32, y: 4)
#pragma adgen check grid(1) block(4) let(n = 6)
__global__ void written_until_break(const float* x, float* z, float* y, int n) {
  float* row = z + 8 * threadIdx.x;
  for (int j = 0; j < n; ++j) {
    if (j > threadIdx.x) break;
    row[j] = x[j] * x[7];
  }
  float sum = 0.0f;
  for (int j = 0; j < n; ++j) sum += sinf(row[j]);
  y[threadIdx.x] = sum;
}

#pragma adgen reverse size(x: 70, weight: 1, total: 1, bins: 3)
#pragma adgen check grid(2) block(35)
__global__ void summed_atomically(const float* x, const float* weight, float* total, float* bins) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(total, *weight * x[i] * x[i]);
  atomicAdd(&bins[i % 3], sinf(x[i]));
}
