// CUDA's math functions that take pointers, which a rule can't describe, in terms of those that have rules.
// adgen reads these bodies in place of the toolkit's functions of the same parameters and the same name, or that name
// without its final f.
#pragma clang system_header

namespace adgen_definitions {

#define ADGEN_DEFINE_FOR(real, suffix)                                                 \
  __device__ inline void sincos##suffix(real angle, real* sine, real* cosine) {        \
    *sine = sin##suffix(angle);                                                        \
    *cosine = cos##suffix(angle);                                                      \
  }                                                                                    \
  __device__ inline void sincospi##suffix(real turns, real* sine, real* cosine) {      \
    *sine = sinpi##suffix(turns);                                                      \
    *cosine = cospi##suffix(turns);                                                    \
  }                                                                                    \
  __device__ inline real modf##suffix(real value, real* whole) {                       \
    *whole = trunc##suffix(value);                                                     \
    return value - trunc##suffix(value);                                               \
  }                                                                                    \
  __device__ inline real frexp##suffix(real value, int* exponent) {                    \
    *exponent = value == 0 || !isfinite(value) ? 0 : ilogb##suffix(value) + 1;         \
    return ldexp##suffix(value, -*exponent);                                           \
  }                                                                                    \
  __device__ inline real remquo##suffix(real x, real y, int* quotient) {               \
    const real rest = remainder##suffix(x, y);                                         \
    *quotient = static_cast<int>(fmod##suffix(rint##suffix((x - rest) / y), real(8))); \
    return rest;                                                                       \
  }                                                                                    \
  __device__ inline real norm##suffix(int count, const real* values) {                 \
    real length = 0;                                                                   \
    for (int k = 0; k < count; ++k) length = hypot##suffix(length, values[k]);         \
    return length;                                                                     \
  }                                                                                    \
  __device__ inline real rnorm##suffix(int count, const real* values) {                \
    const real length = norm##suffix(count, values);                                   \
    return length == 0 ? static_cast<real>(__builtin_inf()) : 1 / length;              \
  }

ADGEN_DEFINE_FOR(double, )
ADGEN_DEFINE_FOR(float, f)
#undef ADGEN_DEFINE_FOR

__device__ inline void __sincosf(float angle, float* sine, float* cosine) {
  *sine = __sinf(angle);
  *cosine = __cosf(angle);
}

}  // namespace adgen_definitions
