// Rows that fill a thread's registers exactly, in part, and more than fully.

// expect-output: rms_norm_grad_rows_kernel<
// expect-output: kIsFull
#pragma adgen reverse in(x, gain) out(y) size(x: rows * n, gain: n, y: rows * n)
#pragma adgen check grid(3) block(32) let(rows = 3, n = 128)
#pragma adgen check grid(3) block(32) let(rows = 3, n = 127)
#pragma adgen check grid(3) block(32) let(rows = 3, n = 5)
#pragma adgen check grid(1) block(32) let(rows = 1, n = 1100)
__global__ void rms_norm(const float* x, const float* gain, float* y, int rows, int n) {
  const float* row = x + blockIdx.x * n;
  float squares = 0;
  for (int i = threadIdx.x; i < n; i += blockDim.x) squares += row[i] * row[i];
  for (int step = 16; step > 0; step /= 2) squares += __shfl_xor_sync(0xffffffffu, squares, step);
  const float scale = rsqrtf(squares / n + 1e-5f);
  for (int i = threadIdx.x; i < n; i += blockDim.x) y[blockIdx.x * n + i] = gain[i] * row[i] * scale;
}

// The running maximum needs a small tape, which the unrolled loop fills behind its guard.
// expect-output: fixed_row_maximum_grad_rows_kernel
#pragma adgen reverse in(x, weight) out(y) size(x: 128 * rows, weight: 128, y: rows * 128)
#pragma adgen check grid(3) block(32) let(rows = 3)
__global__ void fixed_row_maximum(const float* x, const float* weight, float* y, int rows) {
  const int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
  if (row >= rows) return;
  float top = -9.0f;
  for (int c = threadIdx.x % 32; c < 128; c += 32) top = fmaxf(top, x[c * rows + row]);
  for (int offset = 16; offset > 0; offset /= 2) top = fmaxf(top, __shfl_xor_sync(0xffffffffu, top, offset));
  for (int c = threadIdx.x % 32; c < 128; c += 32) y[row * 128 + c] = expf(x[c * rows + row] - top) * weight[c];
}
