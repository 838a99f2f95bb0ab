// Shared memory that is reused, or updated in place, from one barrier to the next.

#pragma adgen reverse in(x) out(y) size(x: 64, y: 64)
#pragma adgen check grid(2) block(32)
__global__ void softmax_with_one_buffer(const float* x, float* y) {
  __shared__ float partial[32];
  int t = threadIdx.x, i = blockIdx.x * 32 + t;
  partial[t] = x[i];
  __syncthreads();
  for (int half = 16; half > 0; half /= 2) {
    if (t < half) partial[t] = fmaxf(partial[t], partial[t + half]);
    __syncthreads();
  }
  float weight = expf(x[i] - partial[0]);
  __syncthreads();
  partial[t] = weight;
  __syncthreads();
  for (int half = 16; half > 0; half /= 2) {
    if (t < half) partial[t] += partial[t + half];
    __syncthreads();
  }
  y[i] = weight / partial[0];
}

#pragma adgen reverse in(x) out(y) size(x: 16, y: 16)
#pragma adgen check grid(1) block(16) fill(x: random(0.5, 1.5))
__global__ void cumulative_product(const float* x, float* y) {
  __shared__ float product[16];
  int t = threadIdx.x;
  product[t] = x[t];
  for (int offset = 1; offset < 16; offset *= 2) {
    __syncthreads();
    float left = t >= offset ? product[t - offset] : 1.0f;
    __syncthreads();
    product[t] *= left;
  }
  y[t] = product[t];
}

#pragma adgen reverse in(a, b) out(c) size(a: n * n, b: n * n, c: n * n)
#pragma adgen check grid(2, 2) block(4, 4) let(n = 7)
__global__ void tiled_product(const float* a, const float* b, float* c, int n) {
  __shared__ float a_tile[4][4], b_tile[4][5];
  int tx = threadIdx.x, ty = threadIdx.y;
  int row = blockIdx.y * 4 + ty, column = blockIdx.x * 4 + tx;
  float sum = 0;
  for (int start = 0; start < n; start += 4) {
    a_tile[ty][tx] = row < n && start + tx < n ? a[row * n + start + tx] : 0;
    b_tile[ty][tx] = column < n && start + ty < n ? b[(start + ty) * n + column] : 0;
    __syncthreads();
    for (int k = 0; k < 4; ++k) sum += a_tile[ty][k] * b_tile[k][tx];
    __syncthreads();
  }
  if (row < n && column < n) c[row * n + column] = sum;
}

#pragma adgen reverse in(x) out(y) size(x: 64, y: 1)
#pragma adgen check grid(1) block(64)
__global__ void volatile_last_warp(const float* x, float* y) {
  __shared__ float terms[64];
  const int t = threadIdx.x;
  terms[t] = x[t] * x[t];
  __syncthreads();
  if (t >= 32) return;
  volatile float* sums = terms;
  float sum = sums[t];
  for (int distance = 32; distance > 0; distance >>= 1) {
    sum += sums[t + distance];
    __syncwarp();
    sums[t] = sum;
    __syncwarp();
  }
  if (t == 0) y[0] = sum;
}
