// Each kernel suits a fast path in all but one premise.

// Adds that follow one another, where the later term depends on the earlier add.
#pragma adgen reverse inout(state) size(state: 4 * n, first: n, second: n)
#pragma adgen check grid(1) block(32) let(n = 32, dt = 0.5f) fill(first: index(), second: 63 - index())
__global__ void symplectic_pairs(float* state, const int* first, const int* second, float dt, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const int p = 2 * first[i], q = 2 * second[i];
  state[p + 1] -= dt * state[p];
  state[p] += dt * state[p + 1];
  state[q + 1] -= dt * state[q];
  state[q] += dt * state[q + 1];
}

#pragma adgen reverse in(x) out(y) size(x: 128, y: 128)
#pragma adgen check grid(1) block(128)
__global__ void scan_by_one_lane(const float* x, float* y) {
  __shared__ float sums[4][4];
  const int t = threadIdx.x, warp = t / 32;
  if (t < 16) sums[t / 4][t % 4] = x[t];
  __syncthreads();
  if (t % 32 == 0) {
    sums[warp][1] += sums[warp][0];
    sums[warp][2] += sums[warp][1];
    sums[warp][3] += sums[warp][2];
  }
  __syncthreads();
  y[t] = sums[warp][t % 4] * x[t];
}

// Many threads read an element of x in a condition, and only a guard gives its gradient one owner.
#pragma adgen reverse in(x, a) out(y) size(x: w, a: w * h, y: w * h)
#pragma adgen check grid(1, 2) block(16, 4) let(w = 16, h = 8)
__global__ void bias_of_first_row(const float* x, const float* a, float* y, int w, int h) {
  const int c = blockIdx.x * blockDim.x + threadIdx.x, r = blockIdx.y * blockDim.y + threadIdx.y;
  if (c >= w || r >= h) return;
  float v = a[r * w + c] * (x[c] > 0 ? 1.0f : 0.1f);
  if (r == 0) v += x[c];
  y[r * w + c] = v;
}

#pragma adgen reverse in(x, a) out(y) size(x: rows * (n + 1), a: rows * n, y: rows * n)
#pragma adgen check grid(3) block(32) let(rows = 3, n = 100, m = 40)
__global__ void overlapping_rows(const float* x, const float* a, float* y, int rows, int n, int m) {
  const int r = blockIdx.x;
  float sum = 0;
  for (int j = threadIdx.x; j < n; j += blockDim.x) {
    float v = x[r * m + j] > 0 ? a[r * n + j] : 0;
    if (j < m) v *= x[r * m + j];
    sum += v;
  }
  for (int j = threadIdx.x; j < n; j += blockDim.x) {
    float v = x[r * m + j] > 0 ? sum : 0;
    if (j < m) v *= x[r * m + j];
    y[r * n + j] = v;
  }
}

// A counter that starts below zero makes no trip under an unsigned limit.
#pragma adgen reverse in(x, w) out(y) size(x: 3 * 128, w: 100, y: 3 * 32)
#pragma adgen check grid(3) block(32) let(n = 100, pitch = 128)
__global__ void row_from_minus_one(const float* x, const float* w, float* y, size_t n, int pitch) {
  const int r = blockIdx.x;
  float sum = 0;
  for (int j = (int)threadIdx.x - 1; (size_t)j < n; j += 32) sum += x[r * pitch + j] * w[j];
  y[r * 32 + threadIdx.x] = sum;
}

#pragma adgen reverse in(x, w) out(y) size(x: 17 * k, w: 17 * k, y: 256)
#pragma adgen check grid(1) block(16, 16) let(k = 20, first = -1)
#pragma adgen check grid(1) block(16, 16) let(k = 20, first = 1)
__global__ void product_from_minus_one(const float* x, const float* w, float* y, unsigned k, int first) {
  const int r = threadIdx.y, c = threadIdx.x;
  float sum = 0;
  for (int j = first; (unsigned)j < k; j += 2) sum += x[r * k + j + 1] * w[c * k + j + 1];
  y[r * 16 + c] = sum;
}
