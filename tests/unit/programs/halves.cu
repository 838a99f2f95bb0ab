// CUDA's 16-bit types. Their headers' host code, which has no PTX, says what the device must get.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "expect.cuh"

constexpr int kInputs = 64, kResults = 20;

template <class T, class Pair>
__host__ __device__ void compute(float x, float y, float* results) {
  const T a = x, b = y;
  const Pair p(a, b), q(b, T(0.75f));
  const float all[kResults] = {a,
                               T(static_cast<double>(x) * y),
                               T(static_cast<int>(x * 3000)),
                               a + b,
                               a - b,
                               a * b,
                               -a,
                               __habs(a),
                               __hmax(a, b),
                               __hmin(a, b),
                               __hadd_sat(a, b),
                               (p * q).x,
                               (p + q).y,
                               __hgt2(p, q).x,
                               __hle2(p, q).y,
                               float(a < b),
                               float(__hbne2(p, q)),
                               float(static_cast<int>(a)),
                               __high2float(__lowhigh2highlow(p)),
                               x > 0 ? __half2float(__float2half_rd(x)) : __bfloat162float(__float2bfloat16_ru(x))};
  for (int i = 0; i < kResults; ++i) results[i] = all[i];
}

__host__ __device__ float input(int i) { return (i * 37 % 64 - 31.3f) * 0.11f; }

template <class T, class Pair>
__global__ void compare(const float* onHost, Pair* memory, float epsilon) {
  const int t = threadIdx.x;
  float results[kResults];
  compute<T, Pair>(input(t), input(t + 5), results);
  for (int i = 0; i < kResults; ++i) EXPECT(results[i] == onHost[t * kResults + i]);

  const T a = input(t), size = __habs(a);
  const double x = static_cast<float>(a);
  const auto close = [&](T value, double exact) {
    return fabs(static_cast<float>(value) - exact) <= epsilon * fabs(exact);
  };
  EXPECT(close(hexp(a), exp(x)) && close(hexp2(a), exp2(x)) && close(hlog(size), log(fabs(x))));
  EXPECT(close(hsin(a), sin(x)) && close(hcos(a), cos(x)) && close(htanh(a), tanh(x)));
  EXPECT(close(hsqrt(size), sqrt(fabs(x))) && close(hrsqrt(size), 1 / sqrt(fabs(x))) && close(T(3) / a, 3 / x));
  EXPECT(close(hfloor(a), floor(x)) && close(h2exp(Pair(size, a)).y, exp(x)) && close(h2rcp(Pair(a, size)).x, 1 / x));
  EXPECT(__hisnan(hlog(-size)) && !__hisnan(a) && __hisinf(hrcp(T(0))) == 1);

  EXPECT(__shfl_xor_sync(~0u, a, 1) == T(input(t ^ 1)));
  __stcs(memory + 1 + t, Pair(a, size));
  EXPECT(__ldcs(memory + 1 + t).y == size && __ldg(&memory[1 + t].x) == a);
  atomicAdd(memory, Pair(T(1), T(2)));
  __syncthreads();
  atomicAdd(&memory->y, T(-1));
  __syncthreads();
  EXPECT(memory->x == T(kInputs) && memory->y == T(kInputs));
}

template <class T, class Pair>
void test(float epsilon) {
  float* onHost;
  Pair* memory;
  cudaMallocManaged(&onHost, kInputs * kResults * sizeof(float));
  cudaMalloc(&memory, (1 + kInputs) * sizeof(Pair));
  cudaMemset(memory, 0, sizeof(Pair));
  for (int t = 0; t < kInputs; ++t) compute<T, Pair>(input(t), input(t + 5), onHost + t * kResults);
  compare<T, Pair><<<1, kInputs>>>(onHost, memory, epsilon);
}

int main() {
  test<__half, __half2>(0x1p-10f);
  test<__nv_bfloat16, __nv_bfloat162>(0x1p-7f);
  return verdict();
}
