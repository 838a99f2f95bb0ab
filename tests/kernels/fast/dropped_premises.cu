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

// Loads ahead of time, of a gradient that another block owns.
#pragma adgen reverse in(x) out(y) size(x: 256, y: 64)
#pragma adgen check grid(2) block(32)
__global__ void one_block_adds(const float* x, float* y) {
  const int t = threadIdx.x;
  float sum = 0;
#pragma unroll
  for (int k = 0; k < 8; ++k) {
    float gain = 1;
    if (x[(blockIdx.y * 8 + k) * 32 + t] > 0) gain = 2;
    if (blockIdx.x == 0 && gain > 1.5f) sum += sinf(x[(blockIdx.y * 8 + k) * 32 + t]);
  }
  y[(blockIdx.y * 2 + blockIdx.x) * 32 + t] = sum;
}

// A loop of eight trips beside a row, whose length is a template argument.
#pragma adgen reverse in(x) out(y) size(x: 2 * n, mask: 2 * n, extra: 512, y: 64)
#pragma adgen check grid(2) block(32) let(n = 500)
__global__ void eight_beside_a_row(const float* x, const float* extra, const float* mask, float* y, int n) {
  const float* row = x + blockIdx.x * n;
  float squares = 0, sum = 0, phase = 0;
#pragma unroll
  for (int k = 0; k < 8; ++k) phase += extra[(blockIdx.x * 8 + k) * 32 + threadIdx.x];
  for (int j = threadIdx.x; j < n; j += 32) squares += row[j] * row[j];
  for (int j = threadIdx.x; j < n; j += 32) {
    sum += sinf(row[j] * squares * 0.1f + phase);
    if (j % 3 == 0) sum += squares * mask[blockIdx.x * n + j];
  }
  y[blockIdx.x * 32 + threadIdx.x] = sum;
}

#pragma adgen reverse in(x) out(y) size(x: 2 * n, y: 64)
#pragma adgen check grid(2) block(32) let(n = 100, stride = 1 << 30)
__global__ void row_with_a_huge_step(const float* x, float* y, int n, int stride) {
  const float* row = x + blockIdx.x * n;
  float squares = 0, sum = 0;
  for (int j = threadIdx.x; j < n; j += stride) squares += row[j] * row[j];
  for (int j = threadIdx.x; j < n; j += stride) sum += sinf(row[j] * squares);
  y[blockIdx.x * 32 + threadIdx.x] = sum;
}

// The sum can't wait for the reverse loop, since a neighbour reads it.
#pragma adgen reverse in(x, w, gains) out(y) scratch(relay) size(x: 64 * n, w: n, gains: 64, y: 64, relay: 64)
#pragma adgen check grid(1) block(64) let(n = 10)
__global__ void sum_for_a_neighbour(const float* x, const float* w, const float* gains, float* relay, float* y, int n) {
  const int t = threadIdx.x;
  float gain = gains[t], sum = 0;
  for (int k = 0; k < n; ++k) sum += sinf(x[k * 64 + t] * w[k]);
  relay[t] = sum;
  __syncthreads();
  y[t] = gain * relay[63 - t];
}

// Choices between two planes, which look like periodic wraps.
#pragma adgen reverse in(x) out(y, z, w) size(x: n, y: 2 * n, z: 2 * n, w: 2 * n)
#pragma adgen check grid(2) block(32) let(n = 60, odd = 1, split = 20)
__global__ void either_plane(const float* x, float* y, float* z, float* w, int n, int odd, int split) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  y[odd ? n + i : i] = x[i] * x[i];
  int j = i;
  if (i >= split) j += n;
  z[j] = sinf(x[i]);
  w[i > 0 ? i + n : i] = cosf(x[i]);
}

// Products whose guards hold unsigned values that have wrapped.
#pragma adgen reverse in(a, b) out(c) size(a: 12 * depth, b: depth * 12, c: 144)
#pragma adgen check grid(1) block(12, 12) let(depth = 8)
__global__ void widened_after_wrapping(const float* a, const float* b, float* c, int depth) {
  const int column = threadIdx.x, row = threadIdx.y;
  float sum = 0;
  for (unsigned k = 0; k < (unsigned)depth; ++k) {
    const long long previous = k - 1;
    if (previous < depth - 1) sum += a[row * depth + k] * b[k * 12 + column];
  }
  c[row * 12 + column] = sum;
}

#pragma adgen reverse in(a, b) out(c) size(a: n * depth, b: depth * n, c: n * n)
#pragma adgen check grid(2, 2) block(8, 8) let(n = 12, depth = 8, last = 4294967295u)
__global__ void limit_that_overflows(const float* a, const float* b, float* c, int n, int depth, unsigned last) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= n || column >= n) return;
  float sum = 0;
  for (unsigned k = 0; k < (unsigned)depth; ++k)
    if (k < last + 5) sum += a[row * depth + k] * b[k * n + column];
  c[row * n + column] = sum;
}

#pragma adgen reverse in(a, b) out(c) size(a: n * depth, b: depth * n, c: n * n)
#pragma adgen check grid(2, 2) block(8, 8) let(n = 12, depth = 8, length = 2, stride = 4)
__global__ void count_that_underflows(const float* a, const float* b, float* c, int n, int depth, unsigned length,
                                      unsigned stride) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= n || column >= n) return;
  const unsigned windows = (length - 3) / stride + 1;
  float sum = 0;
  for (unsigned k = 0; k < (unsigned)depth; ++k)
    if (k < windows) sum += a[row * depth + k] * b[k * n + column];
  c[row * n + column] = sum;
}
