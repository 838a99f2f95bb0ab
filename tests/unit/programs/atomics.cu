// Every atomic, in every scope, on shared and on global memory.
#include "expect.cuh"

constexpr int kThreads = 40;

template <class T>
__device__ T* cell(bool in_shared) {
  __shared__ T shared;
  static __device__ T global;
  return in_shared ? &shared : &global;
}

// Every thread applies `update` to one value that begins as `start`.
template <class T, class Update>
__device__ T after(bool in_shared, T start, Update update) {
  __syncthreads();
  if (threadIdx.x == 0) *cell<T>(in_shared) = start;
  __syncthreads();
  update(cell<T>(in_shared));
  __syncthreads();
  return *cell<T>(in_shared);
}

#define AFTER(T, start, call) after<T>(in_shared, start, [&](T* p) { call; })
#define EXPECT_ORDERED(scope, T)                                                             \
  EXPECT(AFTER(T, 1, atomicMax##scope(p, (T)(t - 1))) == ((T)(-1) > 0 ? (T)(-1) : (T)(38))); \
  EXPECT(AFTER(T, 1, atomicMin##scope(p, (T)(t - 1))) == ((T)(-1) > 0 ? (T)(0) : (T)(-1)));  \
  EXPECT(AFTER(T, 255, atomicAnd##scope(p, (T)(~t))) == 192);                                \
  EXPECT(AFTER(T, 128, atomicOr##scope(p, (T)(t))) == 191);                                  \
  EXPECT(AFTER(T, 0, atomicXor##scope(p, (T)(t + 1))) == 40)
#define EXPECT_INTEGER(scope, T)                          \
  EXPECT_ORDERED(scope, T);                               \
  EXPECT(AFTER(T, 1, atomicAdd##scope(p, (T)(2))) == 81); \
  EXPECT(AFTER(T, 1, atomicExch##scope(p, (T)(7))) == 7); \
  EXPECT(AFTER(T, 1, atomicCAS##scope(p, (T)(1), (T)(9))) == 9)
#define EXPECT_ALL(scope)                                                            \
  EXPECT_INTEGER(scope, int);                                                        \
  EXPECT_INTEGER(scope, unsigned);                                                   \
  EXPECT_INTEGER(scope, unsigned long long);                                         \
  EXPECT_ORDERED(scope, long long);                                                  \
  EXPECT(AFTER(int, 1, atomicSub##scope(p, 2)) == -79);                              \
  EXPECT(AFTER(unsigned, 0, atomicInc##scope(p, 6)) == kThreads % 7);                \
  EXPECT(AFTER(unsigned, 0, atomicDec##scope(p, 6)) == 7 - kThreads % 7);            \
  EXPECT(AFTER(double, 1, atomicAdd##scope(p, 0.5)) == 21);                          \
  EXPECT(near(AFTER(float, 0, atomicAdd##scope(p, float(third))), kThreads* third)); \
  EXPECT(near(AFTER(float, 0, atomicExch##scope(p, float(third))), third))

__device__ void add_by_swapping(float* p, float value) {
  int* const bits = reinterpret_cast<int*>(p);
  for (int seen = atomicOr(bits, 0), assumed = ~seen; seen != assumed;) {
    assumed = seen;
    seen = atomicCAS(bits, assumed, __float_as_int(__int_as_float(assumed) + value));
  }
}

__global__ void atomics(bool in_shared) {
  const int t = threadIdx.x;
  EXPECT_ALL();
  EXPECT_ALL(_block);
  EXPECT_ALL(_system);
  EXPECT(AFTER(unsigned short, 1, atomicCAS(p, 1, 9)) == 9);
  EXPECT(near(AFTER(float, 0, add_by_swapping(p, third)), kThreads * third));
}

int main() {
  for (const bool in_shared : {false, true}) atomics<<<1, kThreads>>>(in_shared);
  return verdict();
}
