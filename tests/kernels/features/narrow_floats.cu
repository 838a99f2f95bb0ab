// __half and __nv_bfloat16, alone, in pairs and packed into wider types.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#pragma adgen reverse in(x, gains, shift) inout(y) size(x: n, gains: 4, y: n) instantiate(<__half>, <__nv_bfloat16>)
#pragma adgen check grid(4) block(64) let(n = 250, shift = 0.25f)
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

__device__ unsigned add_pairs(unsigned a, unsigned b) {
  const __half2 sum = __hadd2(*reinterpret_cast<__half2*>(&a), *reinterpret_cast<__half2*>(&b));
  return *reinterpret_cast<const unsigned*>(&sum);
}

struct Mixed {
  __half scale;
  signed char steps[2];
  float offset;
};

// Words that carry pairs through a helper, or hold a mark that looks like a NaN, and a struct of several types.
#pragma adgen reverse in(x, wide) inout(records) size(x: 66, wide: 64, records: 32)
#pragma adgen check grid(1) block(32) fill(records.steps: index() % 3)
__global__ void words(const __half* x, const __nv_bfloat16* wide, void* records) {
  const int i = threadIdx.x;
  const unsigned* pairs = reinterpret_cast<const unsigned*>(x);
  unsigned word = 0xffffffffu;
  if (i % 3) word = add_pairs(pairs[i], pairs[i + 1]);
  const float chosen = word == 0xffffffffu ? 3 * __half2float(x[i]) : __low2float(reinterpret_cast<__half2&>(word));
  const unsigned both = reinterpret_cast<const unsigned*>(wide)[i];
  Mixed& record = static_cast<Mixed*>(records)[i];
  for (int k = 0; k < 2; ++k) {
    record.scale = __float2half_rz(__half2float(record.scale) * chosen + record.steps[k]);
    __syncthreads();
  }
  record.offset *= __uint_as_float(both << 16) + __uint_as_float(both & 0xffff0000u);
}

#pragma adgen reverse in(x) out(y) size(x: 256, y: 32)
#pragma adgen check grid(1) block(32) shared(640)
__global__ void beside_floats(const __half* x, float* y) {
  extern __shared__ char bytes[];
  __half* tile = reinterpret_cast<__half*>(bytes);
  float* products = reinterpret_cast<float*>(tile + 256);
  const int i = threadIdx.x;
  reinterpret_cast<uint4*>(tile)[i] = reinterpret_cast<const uint4*>(x)[i];
  __syncthreads();
  products[i] = __half2float(tile[i]) * __half2float(tile[255 - i]);
  __syncthreads();
  y[i] = products[31 - i] * products[i];
}
