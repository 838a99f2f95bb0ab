// What the stand-ins for CUB only declare.
#include <cub/warp/warp_reduce.cuh>

#pragma adgen reverse in(x) out(y)
__global__ void sum_segments(const float* x, const int* starts, float* y) {
  __shared__ cub::WarpReduce<float>::TempStorage storage;
  cub::WarpReduce<float> reduce(storage);
  y[threadIdx.x] = reduce.HeadSegmentedSum(x[threadIdx.x], starts[threadIdx.x]);  // expect-error: HeadSegmentedSum
}
