// Blocks wait for each other, which needs a cooperative launch.

#include <cooperative_groups.h>

#pragma adgen reverse in(x) scratch(squares) out(y) size(squares: n)
__global__ void mirror_squares(const float* x, float* squares, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  squares[i] = x[i] * x[i];
  cooperative_groups::this_grid().sync();  // expect-error: sync
  y[i] = squares[n - 1 - i];
}
