#include <cub/block/block_reduce.cuh>

__global__ void sum_of_squares(const float* x, float* y) {
  using Reduce = cub::BlockReduce<float, 96>;
  __shared__ Reduce::TempStorage storage;
  const float total = Reduce(storage).Sum(x[threadIdx.x] * x[threadIdx.x]);
  if (threadIdx.x == 0) y[0] = total;
}

// The result is squared, so that the gradient needs the kernel's own copy to be right.
#pragma adgen reverse in(x) scratch(y) size(x: 96, y: 1)
#pragma adgen check
float fourth_power(const float* x, float* y) {
  sum_of_squares<<<1, 96>>>(x, y);
  cudaDeviceSynchronize();
  return y[0] * y[0];
}
