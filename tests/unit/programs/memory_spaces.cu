// Telling the kinds of memory apart, and asking for more shared memory than the default.
#include "expect.cuh"

#define REQUIRE(condition) \
  if (!(condition)) return __LINE__

__device__ __noinline__ int space_of(const void* p) { return __isGlobal(p) + 2 * __isShared(p) + 4 * __isLocal(p); }

__global__ void spaces(int count) {
  __shared__ float fixed[256];
  extern __shared__ float dynamic[];
  float local[2] = {};
  EXPECT(space_of(&third) == 1 && space_of(fixed + 3) == 2 && space_of(dynamic) == 2 && space_of(local + 1) == 4);
  EXPECT(__isShared(fixed) && __isLocal(local) && !__isGlobal(local));
  fixed[threadIdx.x] = dynamic[count - 1 - threadIdx.x] = third;
  __syncthreads();
  EXPECT(near(fixed[0] + dynamic[count - 1], 2 * third));
}

int main() {
  int most = 0;
  cudaFuncAttributes kernel;
  REQUIRE(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0) == cudaSuccess);
  REQUIRE(cudaFuncGetAttributes(&kernel, spaces) == cudaSuccess && kernel.sharedSizeBytes == 1024);
  const int bytes = most - 1024;
  spaces<<<1, 4, bytes>>>(bytes / 4);
  REQUIRE(cudaGetLastError() == cudaErrorInvalidValue);
  REQUIRE(cudaFuncSetAttribute(spaces, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes + 1) != cudaSuccess);
  cudaGetLastError();
  REQUIRE(cudaFuncSetAttribute(spaces, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes) == cudaSuccess);
  spaces<<<2, 4, bytes>>>(bytes / 4);
  return verdict();
}
