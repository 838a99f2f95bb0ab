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
