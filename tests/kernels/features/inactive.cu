// Inactive functions, declarations and statements, and side effects that carry no derivative. Finite differences see
// through `inactive`, so each use here is one that leaves the true gradient as it is.

#include <cassert>
#include <cstdio>

#pragma adgen inactive
__device__ float quantize(float v) { return v < 0.0f ? -quantize(-v) : rintf(v); }

#pragma adgen inactive
__device__ void find_largest(const float* x, int n, float& most) {
  for (int j = 0; j < n; ++j) most = fmaxf(most, x[j]);
}

#pragma adgen reverse in(x) out(y) size(x: 4 * n, y: 4)
#pragma adgen check grid(1) block(4) let(n = 5)
__global__ void inactive_functions(const float* x, float* y, int n) {
  const float* row = x + threadIdx.x * n;
  float most = row[0], sum = 0.0f;
  find_largest(row, n, most);
  for (int j = 0; j < n; ++j) sum += expf(row[j] - most);
  y[threadIdx.x] = (most + logf(sum)) * quantize(3.0f * row[0]);
}

#pragma adgen reverse in(x) out(y) size(x: 8, y: 8)
#pragma adgen check grid(1) block(8)
__global__ void inactive_declaration(const float* x, float* y) {
  float a = x[threadIdx.x], b = x[7 - threadIdx.x];
#pragma adgen inactive
  float scale = fabsf(a) + fabsf(b);
  y[threadIdx.x] = scale * hypotf(a / scale, b / scale);
}

#pragma adgen reverse in(x) out(y) size(x: 8, y: 8)
#pragma adgen check grid(1) block(8) let(n = 4)
__global__ void inactive_statement(const float* x, float* y, int n) {
  float shift = x[threadIdx.x], sum = shift * shift;
#pragma adgen inactive
  shift = 0.5f * shift + sum;
  for (int j = 0; j < n; ++j) sum += expf(x[j] - shift) * expf(shift);
  y[threadIdx.x] = sum;
}

#pragma adgen reverse in(x) out(y) size(x: 8, y: 8, trace: 8, positives: 1)
#pragma adgen check grid(1) block(8)
__global__ void side_effects(const float* x, float* y, float* trace, int* positives) {
  float v = x[threadIdx.x];
  assert(v < 10.0f);
  if (v > 5.0f) printf("large: %f\n", v);
  if (v > 0.0f) atomicAdd(positives, 1);
  trace[threadIdx.x] = v * v;
  y[threadIdx.x] = v * floorf(3.0f * v) + sinf(v);
}
