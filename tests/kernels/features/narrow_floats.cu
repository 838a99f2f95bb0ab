// __half and __nv_bfloat16, alone, in pairs and packed into wider types.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#pragma adgen reverse in(x, gains, shift) inout(y) size(x: n, gains: 4, y: n) instantiate(<__half>, <__nv_bfloat16>)
#pragma adgen check grid(4) block(64) let(n = 250, shift = 0.25f)
#pragma adgen check grid(2, 2) block(64) let(n = 0, shift = 0.25f)
template <class T>
__global__ void affine(const T* x, const T* gains, T shift, T* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  T value = x[i] * gains[i % 4];
  value += shift;
  y[i] = static_cast<T>(tanhf(static_cast<float>(value))) * y[i];
}

#pragma adgen reverse in(x) out(y, sums) size(x: 33, y: 32, sums: 2)
#pragma adgen check grid(1) block(32) fill(x: random(0.5, 1.5))
__global__ void pairs(const __half2* x, __half2* y, float* sums) {
  __shared__ __half2 tile[32];
  const int i = threadIdx.x;
  tile[i] = __hfma2(x[i], __lowhigh2highlow(x[i + 1]), __float2half2_rn(0.5f));
  __syncthreads();
  __half2 value = h2sqrt(tile[31 - i]) * __shfl_xor_sync(0xffffffff, tile[i], 1);
  if (__hgt(value.x, __float2half(100.0f))) value = -value;
  y[i] = value;
  const float2 wide = __half22float2(value);
  if (i < 2) sums[i] = wide.x * __high2float(value);
}

#pragma adgen reverse in(x) out(y) size(x: 8 * 16, y: 8 * 16)
#pragma adgen check grid(1) block(16)
__global__ void packed(const __nv_bfloat16* x, __nv_bfloat16* y) {
  float4 carrier = reinterpret_cast<const float4*>(x)[threadIdx.x];
  union {
    uint4 bits;
    __nv_bfloat162 pairs[4];
  } own;
  own.bits = reinterpret_cast<uint4&>(carrier);
  for (auto& pair : own.pairs) pair = __floats2bfloat162_rn(__bfloat162float(pair.x) * __bfloat162float(pair.y), expf(pair.y));
  reinterpret_cast<uint4*>(y)[threadIdx.x] = own.bits;
}

#pragma adgen reverse in(x) inout(bins) size(x: 64, bins: 4)
#pragma adgen check grid(1) block(16)
__global__ void in_place(const __half* x, __half* bins) {
  if (threadIdx.x < 4) bins[threadIdx.x] *= x[threadIdx.x];
  __syncthreads();
  if (threadIdx.x < 4) bins[threadIdx.x] += x[4 + threadIdx.x];
}
