// overwrite, optional, saved and scratch, alone and together, and inputs that are the same array.

#pragma adgen reverse in(x, w, gain) out(y) size(x: n + 5, w: 3, y: n) overwrite(x, w, gain)
#pragma adgen check grid(2) block(32) let(n = 50, gain = 0.7f)
#pragma adgen check grid(1) block(32) let(n = 50, gain = 0.7f)
#pragma adgen check grid(0) block(32) let(n = 0, gain = 0.7f)
__global__ void overwrite_untouched(const float* x, const float* w, float gain, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n && i % 5) y[i] = x[i] > 0.0f ? sinf(gain * x[i]) * w[i % 2] : 0.0f;
}

#pragma adgen reverse in(x) out(y) size(x: n, y: n) overwrite(x)
#pragma adgen check grid(2) block(32) let(n = 50, repeats = 3)
#pragma adgen check grid(1) block(32) let(n = 50, repeats = 0)
__global__ void overwrite_read_often(const float* x, float* y, int n, int repeats) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float h = 1.0f;
  for (int j = 0; j < repeats; ++j) h = sinf(h * x[i]) + x[i];
  y[i] = h;
}

#pragma adgen reverse in(a, b, gain) out(y) inout(z) size(a: 8, b: 8, y: 8, z: 8) \
    optional(a, b, gain, y, z) overwrite(b)
#pragma adgen check grid(1) block(8) let(gain = 0.7f)
__global__ void all_optional(const float* a, const float* b, float gain, float* y, float* z) {
  int i = threadIdx.x;
  z[i] = sinf(z[i] * a[i]) * gain;
  y[i] = z[i] * b[7 - i];
}

#pragma adgen reverse in(x) out(y) size(x: 4 * n, y: 4 * n, inverse: 4, largest: 4) saved(y, inverse, largest)
#pragma adgen check grid(1) block(4) let(n = 5)
__global__ void saved_statistics(const float* x, float* y, float* inverse, int* largest, int n) {
  int row = threadIdx.x, best = 0;
  float sum = 0.0f;
  for (int j = 0; j < n; ++j) {
    sum += x[row * n + j] * x[row * n + j];
    if (x[row * n + j] > x[row * n + best]) best = j;
  }
  float scale = rsqrtf(sum);
  for (int j = 0; j < n; ++j) y[row * n + j] = tanhf(scale * x[row * n + j] - x[row * n + best]);
  inverse[row] = scale;
  largest[row] = best;
}

#pragma adgen reverse in(x) out(y) size(x: 8, y: 8, last: 8) saved(y, last)
#pragma adgen check grid(1) block(8) let(n = 3)
__global__ void saved_but_stored_again(const float* x, float* y, float* last, int n) {
  int i = threadIdx.x;
  float h = expf(x[i]);
  y[i] = h;
  for (int j = 0; j < n; ++j) last[i] = h = tanhf(h * x[j]);
  if (i % 2) y[i] = expf(h);
}

#pragma adgen reverse in(x) scratch(t) out(y) size(x: n, t: 4 * n, y: 4)
#pragma adgen check grid(1) block(4) let(n = 4, rounds = 3)
__global__ void scratch_reused(const float* x, float* t, float* y, int n, int rounds) {
  int i = threadIdx.x;
  float h = 0.2f * i;
  for (int round = 0; round < rounds; ++round) {
    for (int j = 0; j < n; ++j) t[4 * j + i] = sinf(h + x[j]);
    for (int j = 0; j < n; ++j) h += t[4 * j + i] * t[4 * (n - 1 - j) + i] / n;
  }
  y[i] = h;
}

#pragma adgen reverse in(a, b) out(y) size(a: 40, b: 40, y: 40)
#pragma adgen check grid(2) block(20) alias(a, b)
__global__ void same_array_mirrored(const float* a, const float* b, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = a[i] * sinf(b[39 - i]);
}
