// What the other targets must respell, or supply in their own way.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace cg = cooperative_groups;

// These names are also those of the layer's own parts.
struct Block {
  float launch;
};

__device__ short max(short a, short b) { return a < b ? b : a; }

__device__ __noinline__ float curve(float x) {
  x = ::max(x, -0.9f);
#if __CUDA_ARCH__ >= 700
  return normcdff(x) + erfinvf(0.5f * x) + sinpif(x) + __fmul_rn(x, x);
#else
  return 0;
#endif
}

// Its second warp is the upper half of a wavefront, and its third a wavefront's only one.
template <class T>
__global__ void mix(const T* x, const float* bias, float* y, Block block) {
  const auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  float v = block.launch * x[threadIdx.x] + (bias ? bias[0] : 0);
  v *= cg::reduce(tile, v, cg::plus<float>()) * __shfl_up_sync(0xffffffff, v, 3);
  const unsigned odd = __ballot_sync(0xffffffff, threadIdx.x % 2 == 1 && threadIdx.x != 35);
  if (odd >> threadIdx.x % warpSize & 1) v += __shfl_sync(odd, v, 5) * __popc(odd);
  y[threadIdx.x] = v;
}

__global__ void bend(float* y) { y[threadIdx.x] = curve(tanhf(y[threadIdx.x])); }

#pragma adgen reverse in(x, gain) out(y) size(x: 96, y: 96)
#pragma adgen check let(gain = 0.2f)
void both(const float* x, float gain, float* y) {
  mix<<<1, 96>>>(x, 0, y, Block{gain});
  void* arguments[] = {&y};
  cudaLaunchKernel((void*)bend, 1, 96, arguments, 0, 0);
}

#pragma adgen reverse in(x, w) out(y) size(x: 40, w: 40, y: 40)
#pragma adgen check grid(1) block(40)
__global__ void narrow(const __half2* x, const __nv_bfloat16* w, __half* y) {
  const __half2 pair = __hmul2(x[threadIdx.x], x[39 - threadIdx.x]);
  y[threadIdx.x] = hexp(pair.x) * __float2half(__bfloat162float(w[threadIdx.x])) + pair.y;
}
