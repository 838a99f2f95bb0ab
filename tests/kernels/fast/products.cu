// Sums of products, and sums that only look like them.

// expect-output: call.run(
#pragma adgen reverse in(a, b) out(c) size(a: m * k, b: n * k, c: m * n)
#pragma adgen check grid(3, 3) block(16, 16) let(m = 35, n = 37, k = 33)
#pragma adgen check grid(2, 1) block(16, 16) let(m = 35, n = 37, k = 33)
#pragma adgen check grid(3, 3) block(16, 16) let(m = 33, n = 33, k = 33) alias(a, b)
__global__ void times_transpose(const float* a, const float* b, float* c, int m, int n, int k) {
  int row = blockIdx.y * blockDim.y + threadIdx.y, col = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= m || col >= n) return;
  float sum = 0;
  for (int i = 0; i < k; ++i) sum += a[row * k + i] * b[col * k + i];
  c[row * n + col] = sum;
}

// expect-output: dense_tanh_grad_product_kernel
#pragma adgen reverse in(x, w, bias) out(y) size(x: m * k, w: k * n, bias: n, y: m * n)
#pragma adgen check grid(3, 3) block(16, 16) let(m = 34, n = 35, k = 33) fill(w: random(-0.2, 0.2))
__global__ void dense_tanh(const float* x, const float* w, const float* bias, float* y, int m, int n, int k) {
  int row = blockIdx.y * blockDim.y + threadIdx.y, col = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= m || col >= n) return;
  float sum = bias[col];
  for (int i = 0; i < k; ++i) sum += x[row * k + i] * w[i * n + col];
  y[row * n + col] = tanhf(sum);
}

// The factor is no longer a copy of the element that was loaded.
#pragma adgen reverse in(a, b) out(c) size(a: n * n, b: n * n, c: n * n)
#pragma adgen check grid(3, 3) block(16, 16) let(n = 33)
__global__ void rectified_factor(const float* a, const float* b, float* c, int n) {
  int row = blockIdx.y * blockDim.y + threadIdx.y, col = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= n || col >= n) return;
  float sum = 0;
  for (int i = 0; i < n; ++i) {
    float loaded = a[row * n + i], factor = 0;
    if (loaded > 0) factor = loaded;
    sum += factor * b[i * n + col];
  }
  c[row * n + col] = sum;
}

#pragma adgen reverse in(a, b) out(c) size(a: n * n, b: n * n, c: n * n)
#pragma adgen check grid(2, 2) block(16, 16) let(n = 32)
__global__ void masked_tile(const float* a, const float* b, float* c, int n) {
  __shared__ float left[16][16], right[16][16];
  int tx = threadIdx.x, ty = threadIdx.y, row = blockIdx.y * 16 + ty, col = blockIdx.x * 16 + tx;
  float sum = 0;
  for (int start = 0; start < n; start += 16) {
    float loaded = a[row * n + start + tx];
    left[ty][tx] = start + tx <= row ? loaded : 0.0f;
    right[ty][tx] = b[(start + ty) * n + col];
    __syncthreads();
    for (int i = 0; i < 16; ++i) sum += left[ty][i] * right[i][tx];
    __syncthreads();
  }
  c[row * n + col] = sum;
}
