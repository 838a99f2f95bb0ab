// Indices that look as if each thread had its own element, although threads share them. A missing atomic is a race.

#pragma adgen reverse in(a, b, c, d) out(y) size(a: 64, b: 64, c: 64, d: 64, y: 64)
#pragma adgen check grid(2) block(32) let(k = 3)
#pragma adgen check grid(2) block(32) let(k = 63)
__global__ void quotients(const float* a, const float* b, const float* c, const float* d, float* y, int k) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = a[i / k] * b[i % k] + c[i / k + i % k] * d[(i - 1) / 2 * 2 + i % 2];
}

#pragma adgen reverse in(a, b, c, d) out(y) size(a: 256, b: 300, c: 300, d: 300, y: 300)
#pragma adgen check grid(3) block(100)
__global__ void narrowed(const float* a, const float* b, const float* c, const float* d, float* y) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned char low = i;
  y[i] = a[low] * b[(i << 24) >> 24] + c[i & ~1u] * d[static_cast<int>(i * 0.5f)];
}

#pragma adgen reverse in(a, b, c) out(y) size(a: 32, b: 32, c: 32, y: 32)
#pragma adgen check grid(1) block(32) let(n = 32)
__global__ void clamped(const float* a, const float* b, const float* c, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = a[min(i + 1, n - 1)] * b[abs(i - 7)] + c[i > 0 ? i - 1 : 0];
}

#pragma adgen reverse in(x) out(y) size(x: 200, y: 48)
#pragma adgen check grid(2, 2) block(4, 3) let(row = 8, column = 1, width = 8)
#pragma adgen check grid(2, 2) block(4, 3) let(row = 7, column = 1, width = 8)
#pragma adgen check grid(2, 2) block(4, 3) let(row = -7, column = 1, width = 8)
#pragma adgen check grid(2, 2) block(4, 3) let(row = 4, column = -6, width = 8)
#pragma adgen check grid(2, 2) block(4, 3) let(row = 0, column = 1, width = 7)
__global__ void strided_view(const float* x, float* y, int row, int column, int width) {
  int c = blockIdx.x * blockDim.x + threadIdx.x, r = blockIdx.y * blockDim.y + threadIdx.y;
  if (c < width) y[r * width + c] = sinf(x[100 + r * row + c * column]);
}

#pragma adgen reverse in(x) out(y) size(x: 8, y: 32)
#pragma adgen check grid(2, 2) block(4, 1, 2)
__global__ void unused_axes(const float* x, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[(blockIdx.y * 2 + threadIdx.z) * 8 + i] = sinf(x[i]);
}

#pragma adgen reverse in(x) out(y) size(x: 80, y: 16)
#pragma adgen check grid(2) block(8) let(hop = 4, length = 4)
#pragma adgen check grid(2) block(8) let(hop = 3, length = 4)
__global__ void inclusive_windows(const float* x, float* y, int hop, int length) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, j = 0;
  float sum = 0.0f;
  for (; j < length; ++j) sum += sinf(x[i * hop + j]);
  y[i] = sum * x[i * hop + j];
}

#pragma adgen reverse in(a, b) out(y) size(a: 64, b: 64, y: 32)
#pragma adgen check grid(2) block(16) let(n = 50)
#pragma adgen check grid(4) block(8) let(n = 50)
__global__ void wrong_grid_stride(const float* a, const float* b, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0.0f;
  for (int j = i; j < n; j += blockDim.x) sum += sinf(a[j]);
  y[i] = sum * b[blockIdx.x * 8 + threadIdx.x];
}

#pragma adgen reverse in(a, b, c) out(y) size(a: 32, b: 32, c: 32, y: 16)
#pragma adgen check grid(1) block(16)
__global__ void guarded_by_branches(const float* a, const float* b, const float* c, float* y) {
  int i = threadIdx.x, k = i;
  float v = i < 8 ? a[i] : a[i - 8];
  if (i == 3 || i == 5) v *= b[0];
  if (i % 2) --k;
  y[i] = v * c[k];
}
