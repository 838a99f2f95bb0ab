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

// The functions of __half and __nv_bfloat16, under the names for __half, on floats. adgen rounds each result. One on
// single values also serves for a pair, a half at a time.
namespace narrow {

#define ADGEN_1(name, value) \
  __device__ inline auto name(float a) { return value; }
#define ADGEN_2(name, value) \
  __device__ inline auto name(float a, float b) { return value; }
#define ADGEN_3(name, value) \
  __device__ inline auto name(float a, float b, float c) { return value; }
#define ADGEN_PAIR(name, value) \
  __device__ inline auto name(float2 a) { return value; }
#define ADGEN_PAIRS(name, value) \
  __device__ inline auto name(float2 a, float2 b) { return value; }
#define ADGEN_BOTH(arity, name, suffix, value) ADGEN_##arity(name##suffix, value) ADGEN_##arity(name##2##suffix, value)
#define ADGEN_ARITHMETIC(arity, name, value) \
  ADGEN_BOTH(arity, name, , value) ADGEN_BOTH(arity, name, _rn, value) ADGEN_BOTH(arity, name, _sat, __saturatef(value))
#define ADGEN_MATH(name, value) ADGEN_1(h##name, value) ADGEN_1(h2##name, value)
#define ADGEN_COMPARISON(name, holds, unordered)                 \
  ADGEN_BOTH(2, __h##name, , holds(a, b))                        \
  ADGEN_BOTH(2, __h##name##u, , unordered(a, b))                 \
  ADGEN_PAIRS(__hb##name##2, holds(a.x, b.x) && holds(a.y, b.y)) \
  ADGEN_PAIRS(__hb##name##u2, unordered(a.x, b.x) && unordered(a.y, b.y))
#define ADGEN_TO_INTEGER(type)                        \
  ADGEN_1(__half2##type##_rn, __float2##type##_rn(a)) \
  ADGEN_1(__half2##type##_rz, __float2##type##_rz(a)) \
  ADGEN_1(__half2##type##_rd, __float2##type##_rd(a)) ADGEN_1(__half2##type##_ru, __float2##type##_ru(a))
#define ADGEN_LT(a, b) (a < b)
#define ADGEN_LE(a, b) (a <= b)
#define ADGEN_GT(a, b) (a > b)
#define ADGEN_GE(a, b) (a >= b)
#define ADGEN_EQ(a, b) (a == b)
#define ADGEN_NE(a, b) (a < b || a > b)

// clang-format off
ADGEN_1(__half2float, a) ADGEN_1(__half22float2, a)
ADGEN_1(__float2half, a) ADGEN_1(__float2half_rn, a) ADGEN_1(__float22half2_rn, a) ADGEN_1(__double2half, a)
ADGEN_1(__int2half_rn, a) ADGEN_1(__uint2half_rn, a) ADGEN_1(__short2half_rn, a) ADGEN_1(__ushort2half_rn, a)
ADGEN_TO_INTEGER(int) ADGEN_TO_INTEGER(uint) ADGEN_TO_INTEGER(ll) ADGEN_TO_INTEGER(ull)

ADGEN_1(__float2half2_rn, (float2{a, a})) ADGEN_1(__half2half2, (float2{a, a}))
ADGEN_2(__floats2half2_rn, (float2{a, b})) ADGEN_2(__halves2half2, (float2{a, b})) ADGEN_2(make_half2, (float2{a, b}))
ADGEN_PAIR(__low2float, a.x) ADGEN_PAIR(__low2half, a.x) ADGEN_PAIR(__low2half2, (float2{a.x, a.x}))
ADGEN_PAIR(__high2float, a.y) ADGEN_PAIR(__high2half, a.y) ADGEN_PAIR(__high2half2, (float2{a.y, a.y}))
ADGEN_PAIR(__lowhigh2highlow, (float2{a.y, a.x}))
ADGEN_PAIRS(__lows2half2, (float2{a.x, b.x})) ADGEN_PAIRS(__highs2half2, (float2{a.y, b.y}))

ADGEN_ARITHMETIC(2, __hadd, a + b) ADGEN_ARITHMETIC(2, __hsub, a - b) ADGEN_ARITHMETIC(2, __hmul, a * b)
ADGEN_ARITHMETIC(3, __hfma, fmaf(a, b, c)) ADGEN_BOTH(3, __hfma, _relu, fmaxf(fmaf(a, b, c), 0.0f))
ADGEN_2(__hdiv, a / b) ADGEN_2(__h2div, a / b) ADGEN_BOTH(1, __hneg, , -a) ADGEN_BOTH(1, __habs, , fabsf(a))
ADGEN_BOTH(2, __hmax, , fmaxf(a, b)) ADGEN_BOTH(2, __hmax, _nan, isnan(a) || a >= b ? a : b)
ADGEN_BOTH(2, __hmin, , fminf(a, b)) ADGEN_BOTH(2, __hmin, _nan, isnan(a) || a <= b ? a : b)
ADGEN_BOTH(1, __hisnan, , a != a) ADGEN_1(__hisinf, isinf(a) ? (a < 0 ? -1 : 1) : 0)

ADGEN_COMPARISON(lt, ADGEN_LT, !ADGEN_GE) ADGEN_COMPARISON(le, ADGEN_LE, !ADGEN_GT)
ADGEN_COMPARISON(gt, ADGEN_GT, !ADGEN_LE) ADGEN_COMPARISON(ge, ADGEN_GE, !ADGEN_LT)
ADGEN_COMPARISON(eq, ADGEN_EQ, !ADGEN_NE) ADGEN_COMPARISON(ne, ADGEN_NE, !ADGEN_EQ)

ADGEN_MATH(exp, expf(a)) ADGEN_MATH(exp2, exp2f(a)) ADGEN_MATH(exp10, exp10f(a))
ADGEN_MATH(log, logf(a)) ADGEN_MATH(log2, log2f(a)) ADGEN_MATH(log10, log10f(a))
ADGEN_MATH(sin, sinf(a)) ADGEN_MATH(cos, cosf(a)) ADGEN_MATH(tanh, tanhf(a)) ADGEN_MATH(tanh_approx, tanhf(a))
ADGEN_MATH(sqrt, sqrtf(a)) ADGEN_MATH(rsqrt, rsqrtf(a)) ADGEN_MATH(rcp, 1 / a)
ADGEN_MATH(ceil, ceilf(a)) ADGEN_MATH(floor, floorf(a)) ADGEN_MATH(rint, rintf(a)) ADGEN_MATH(trunc, truncf(a))
    // clang-format on

    __device__ inline float2 __hcmadd(float2 a, float2 b, float2 c) {
  return {a.x * b.x - a.y * b.y + c.x, a.x * b.y + a.y * b.x + c.y};
}

}  // namespace narrow

}  // namespace adgen_definitions

// What Clang takes <<<...>>> to call, when it isn't told the toolkit's version.
extern "C" int cudaConfigureCall(dim3 grid, dim3 block, size_t shared_bytes = 0, cudaStream_t stream = nullptr);
