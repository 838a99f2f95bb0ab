// A host function that takes many steps of wave3d on a cube, over three buffers that take turns.
#include <cuda_runtime.h>

#include "wave3d.cu"

#pragma adgen reverse in(first, second, coef) out(last) \
    size(first: n * n * n, second: n * n * n, coef: n * n * n, last: n * n * n)
#pragma adgen forward in(first, second, coef) out(last) \
    size(first: n * n * n, second: n * n * n, coef: n * n * n, last: n * n * n)
#pragma adgen check let(n = 6, steps = 7) fill(coef: random(0.05f, 0.3f))
void propagate(const float* first, const float* second, const float* coef, float* last, int n, int steps) {
  const size_t bytes = sizeof(float) * n * n * n;
  float *prev, *cur, *next;
  cudaMalloc(&prev, bytes);
  cudaMalloc(&cur, bytes);
  cudaMalloc(&next, bytes);
  cudaMemcpy(prev, first, bytes, cudaMemcpyDeviceToDevice);
  cudaMemcpy(cur, second, bytes, cudaMemcpyDeviceToDevice);
  cudaMemset(next, 0, bytes);

  const dim3 block(32, 4, 2), grid((n + 31) / 32, (n + 3) / 4, (n + 1) / 2);
  for (int step = 0; step < steps; ++step) {
    wave3d<<<grid, block>>>(prev, cur, coef, next, n, n, n);
    float* oldest = prev;
    prev = cur;
    cur = next;
    next = oldest;
  }

  cudaMemcpy(last, cur, bytes, cudaMemcpyDeviceToDevice);
  cudaFree(prev);
  cudaFree(cur);
  cudaFree(next);
}
