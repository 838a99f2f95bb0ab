// What nvcc's CUDA headers have and Clang's lack. A cache hint has no effect on a result.
#pragma clang system_header

#include <math.h>

extern "C" __device__ float __nv_fast_tanhf(float);
static __device__ inline float __tanhf(float x) { return __nv_fast_tanhf(x); }

// nvcc has these for the host too. Mixed arguments are converted as for any operator.
#define ADGEN_HOST_EXTREMES(A, B)                                     \
  static inline __host__ decltype((A)0 + (B)0) min(A a, B b) {        \
    return decltype(a + b)(b) < decltype(a + b)(a) || a != a ? b : a; \
  }                                                                   \
  static inline __host__ decltype((A)0 + (B)0) max(A a, B b) {        \
    return decltype(a + b)(b) > decltype(a + b)(a) || a != a ? b : a; \
  }
#define ADGEN_HOST_EXTREMES_OF(A, B) \
  ADGEN_HOST_EXTREMES(A, A) ADGEN_HOST_EXTREMES(A, B) ADGEN_HOST_EXTREMES(B, A) ADGEN_HOST_EXTREMES(B, B)
ADGEN_HOST_EXTREMES_OF(int, unsigned)
ADGEN_HOST_EXTREMES_OF(long, unsigned long)
ADGEN_HOST_EXTREMES_OF(long long, unsigned long long)
ADGEN_HOST_EXTREMES_OF(float, double)
#undef ADGEN_HOST_EXTREMES_OF
#undef ADGEN_HOST_EXTREMES

#define ADGEN_HINTED_LOAD(name)         \
  template <class T>                    \
  __device__ T name(const T* address) { \
    return *address;                    \
  }
#define ADGEN_HINTED_STORE(name)                                        \
  template <class T>                                                    \
  __device__ void name(T* address, const __typeof__(*address)& value) { \
    *address = value;                                                   \
  }
ADGEN_HINTED_LOAD(__ldca)
ADGEN_HINTED_LOAD(__ldlu)
ADGEN_HINTED_STORE(__stcg)
ADGEN_HINTED_STORE(__stcs)
ADGEN_HINTED_STORE(__stwb)
#if __clang_major__ < 22
ADGEN_HINTED_LOAD(__ldcg)
ADGEN_HINTED_LOAD(__ldcs)
ADGEN_HINTED_LOAD(__ldcv)
ADGEN_HINTED_STORE(__stwt)
extern "C" __device__ inline unsigned short __usAtomicCAS(unsigned short* address, unsigned short expected,
                                                          unsigned short value) {
  asm volatile("atom.cas.b16 %0, [%1], %2, %0;" : "+h"(value) : "l"(address), "h"(expected) : "memory");
  return value;
}
#endif
#undef ADGEN_HINTED_LOAD
#undef ADGEN_HINTED_STORE
