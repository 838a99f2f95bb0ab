// CUDA's types, for a compiler that has no toolkit. They have the real ones' names and layouts.
#include <cstddef>

#if !defined(__CUDA_RUNTIME_H__) && !defined(ADGEN_CPU_TYPES)
#define ADGEN_CPU_TYPES
#define __host__
#define __device__

// Kernels read arrays of scalars as vectors, so these may alias anything.
#define ADGEN_VECTOR(name, T, alignment, ...)                  \
  struct __attribute__((may_alias, aligned(alignment))) name { \
    T __VA_ARGS__;                                             \
  };
#define ADGEN_VECTORS(name, T)                                             \
  ADGEN_VECTOR(name##1, T, sizeof(T), x)                                   \
  ADGEN_VECTOR(name##2, T, 2 * sizeof(T), x, y)                            \
  ADGEN_VECTOR(name##3, T, sizeof(T), x, y, z)                             \
  ADGEN_VECTOR(name##4, T, sizeof(T) < 4 ? 4 * sizeof(T) : 16, x, y, z, w) \
  constexpr name##1 make_##name##1(T x) { return {x}; }                    \
  constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }            \
  constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }    \
  constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
ADGEN_VECTORS(char, signed char)
ADGEN_VECTORS(uchar, unsigned char)
ADGEN_VECTORS(short, short)
ADGEN_VECTORS(ushort, unsigned short)
ADGEN_VECTORS(int, int)
ADGEN_VECTORS(uint, unsigned)
ADGEN_VECTORS(long, long)
ADGEN_VECTORS(ulong, unsigned long)
ADGEN_VECTORS(longlong, long long)
ADGEN_VECTORS(ulonglong, unsigned long long)
ADGEN_VECTORS(float, float)
ADGEN_VECTORS(double, double)
#undef ADGEN_VECTORS
#undef ADGEN_VECTOR

struct dim3 {
  unsigned x, y, z;

  constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1) : x(width), y(height), z(depth) {}
  constexpr dim3(uint3 other) : x(other.x), y(other.y), z(other.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};

using cudaStream_t = struct CUstream_st*;  // ignored: all work is done when a call returns
using cudaEvent_t = struct CUevent_st*;

enum cudaError {
  cudaSuccess = 0,
  cudaErrorInvalidValue = 1,
  cudaErrorMemoryAllocation = 2,
  cudaErrorInvalidConfiguration = 9,
  cudaErrorInvalidDevice = 101,
  cudaErrorNotReady = 600,
  cudaErrorLaunchFailure = 719,
  cudaErrorNotSupported = 801,
  cudaErrorStreamCaptureUnsupported = 900,
  cudaErrorUnknown = 999,
};
using cudaError_t = cudaError;

constexpr const char* cudaGetErrorString(cudaError_t status) {
  switch (status) {
    case cudaSuccess: return "no error";
    case cudaErrorInvalidValue: return "invalid argument";
    case cudaErrorMemoryAllocation: return "out of memory";
    case cudaErrorInvalidConfiguration: return "invalid configuration argument";
    case cudaErrorLaunchFailure: return "a kernel trapped, deadlocked or got no stack";
    case cudaErrorNotSupported: return "operation not supported";
    default: return "unknown error";
  }
}
#endif
