// What nvcc's CUDA headers have and Clang's lack. A cache hint has no effect on a result.
#pragma clang system_header

extern "C" __device__ float __nv_fast_tanhf(float);
static __device__ inline float __tanhf(float x) { return __nv_fast_tanhf(x); }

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
#undef ADGEN_HINTED_LOAD
#undef ADGEN_HINTED_STORE
