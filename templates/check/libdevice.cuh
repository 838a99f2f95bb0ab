// NVIDIA's libdevice, for the CPU executor: the __nv_ functions behind CUDA's math API and intrinsics.
//
// Float functions and fast intrinsics are computed in double and rounded once, so the promoted reference gets all of
// their precision. Arithmetic with a rounding mode in its name rounds to nearest; conversions to integers obey theirs.
#pragma clang system_header
#ifdef __CUDA_ARCH__

// clang-format off
#define ADGEN_HOOK extern "C" __device__
#define ADGEN_NV extern "C" __device__ inline
#define ADGEN_EACH_MODE(define, ...) \
  define(rn, __VA_ARGS__) define(rz, __VA_ARGS__) define(ru, __VA_ARGS__) define(rd, __VA_ARGS__)

#define ADGEN_DEFINE_1(name, value) \
  ADGEN_NV double __nv_##name(double x) { return value; } \
  ADGEN_NV float __nv_##name##f(float x) { return __nv_##name(x); }
#define ADGEN_DEFINE_2(name, value) \
  ADGEN_NV double __nv_##name(double x, double y) { return value; } \
  ADGEN_NV float __nv_##name##f(float x, float y) { return __nv_##name(x, y); }
#define ADGEN_DEFINE_3(name, value) \
  ADGEN_NV double __nv_##name(double x, double y, double z) { return value; } \
  ADGEN_NV float __nv_##name##f(float x, float y, float z) { return __nv_##name(x, y, z); }
#define ADGEN_DEFINE_4(name, value) \
  ADGEN_NV double __nv_##name(double x, double y, double z, double w) { return value; } \
  ADGEN_NV float __nv_##name##f(float x, float y, float z, float w) { return __nv_##name(x, y, z, w); }
#define ADGEN_IMPORT_1(name) ADGEN_HOOK double adgen_math_##name(double); ADGEN_DEFINE_1(name, adgen_math_##name(x))
#define ADGEN_IMPORT_2(name) \
  ADGEN_HOOK double adgen_math_##name(double, double); ADGEN_DEFINE_2(name, adgen_math_##name(x, y))

ADGEN_IMPORT_1(acos) ADGEN_IMPORT_1(acosh) ADGEN_IMPORT_1(asin) ADGEN_IMPORT_1(asinh) ADGEN_IMPORT_1(atan)
ADGEN_IMPORT_1(atanh) ADGEN_IMPORT_1(cbrt) ADGEN_IMPORT_1(ceil) ADGEN_IMPORT_1(cos) ADGEN_IMPORT_1(cosh)
ADGEN_IMPORT_1(cospi) ADGEN_IMPORT_1(cyl_bessel_i0) ADGEN_IMPORT_1(cyl_bessel_i1) ADGEN_IMPORT_1(erf)
ADGEN_IMPORT_1(erfc) ADGEN_IMPORT_1(erfcinv) ADGEN_IMPORT_1(erfcx) ADGEN_IMPORT_1(erfinv) ADGEN_IMPORT_1(exp)
ADGEN_IMPORT_1(exp10) ADGEN_IMPORT_1(exp2) ADGEN_IMPORT_1(expm1) ADGEN_IMPORT_1(floor) ADGEN_IMPORT_1(j0)
ADGEN_IMPORT_1(j1) ADGEN_IMPORT_1(lgamma) ADGEN_IMPORT_1(log) ADGEN_IMPORT_1(log10) ADGEN_IMPORT_1(log1p)
ADGEN_IMPORT_1(log2) ADGEN_IMPORT_1(logb) ADGEN_IMPORT_1(rint) ADGEN_IMPORT_1(round) ADGEN_IMPORT_1(sin)
ADGEN_IMPORT_1(sinh) ADGEN_IMPORT_1(sinpi) ADGEN_IMPORT_1(tan) ADGEN_IMPORT_1(tanh) ADGEN_IMPORT_1(tgamma)
ADGEN_IMPORT_1(trunc) ADGEN_IMPORT_1(y0) ADGEN_IMPORT_1(y1)
ADGEN_IMPORT_2(atan2) ADGEN_IMPORT_2(fdim) ADGEN_IMPORT_2(fmod) ADGEN_IMPORT_2(hypot) ADGEN_IMPORT_2(pow)
ADGEN_IMPORT_2(remainder)

ADGEN_HOOK double adgen_math_fma(double, double, double);
ADGEN_HOOK double adgen_math_nextafter(double, double);
ADGEN_HOOK double adgen_math_float_step(double, double);
ADGEN_HOOK double adgen_math_jn(int, double);
ADGEN_HOOK double adgen_math_yn(int, double);
ADGEN_HOOK double adgen_math_ldexp(double, int);
ADGEN_HOOK int adgen_math_ilogb(double);
ADGEN_HOOK int adgen_math_quotient_bits(double, double);

ADGEN_DEFINE_1(fabs, __builtin_fabs(x))
ADGEN_DEFINE_1(sqrt, __builtin_sqrt(x))
ADGEN_DEFINE_1(rsqrt, 1 / __builtin_sqrt(x))
ADGEN_DEFINE_1(rcbrt, 1 / __nv_cbrt(x))
ADGEN_DEFINE_1(nearbyint, __nv_rint(x))
ADGEN_DEFINE_1(normcdf, 0.5 * __nv_erfc(-x * 0.70710678118654752440))
ADGEN_DEFINE_1(normcdfinv, -1.41421356237309504880 * __nv_erfcinv(2 * x))
ADGEN_DEFINE_2(copysign, __builtin_copysign(x, y))
ADGEN_DEFINE_2(fmax, x >= y || y != y ? x : y)
ADGEN_DEFINE_2(fmin, x <= y || y != y ? x : y)
ADGEN_DEFINE_2(rhypot, 1 / __nv_hypot(x, y))
ADGEN_DEFINE_3(fma, adgen_math_fma(x, y, z))
ADGEN_DEFINE_3(norm3d, __nv_hypot(__nv_hypot(x, y), z))
ADGEN_DEFINE_3(rnorm3d, 1 / __nv_norm3d(x, y, z))
ADGEN_DEFINE_4(norm4d, __nv_hypot(__nv_hypot(x, y), __nv_hypot(z, w)))
ADGEN_DEFINE_4(rnorm4d, 1 / __nv_norm4d(x, y, z, w))
ADGEN_NV double __nv_nextafter(double x, double y) { return adgen_math_nextafter(x, y); }
ADGEN_NV float __nv_nextafterf(float x, float y) { return x + adgen_math_float_step(x, y); }

// Functions of integers and pointers, for one floating-point type.
#define ADGEN_DEFINE_MIXED(Real, f) \
  ADGEN_NV Real __nv_jn##f(int n, Real x) { return n < 0 ? __builtin_nan("") : adgen_math_jn(n, x); } \
  ADGEN_NV Real __nv_yn##f(int n, Real x) { return n < 0 ? __builtin_nan("") : adgen_math_yn(n, x); } \
  ADGEN_NV Real __nv_ldexp##f(Real x, int n) { return adgen_math_ldexp(x, n); } \
  ADGEN_NV Real __nv_scalbn##f(Real x, int n) { return adgen_math_ldexp(x, n); } \
  ADGEN_NV Real __nv_powi##f(Real x, int n) { return __nv_pow(x, n); } \
  ADGEN_NV int __nv_ilogb##f(Real x) { return adgen_math_ilogb(x); } \
  ADGEN_NV long long __nv_llrint##f(Real x) { return __nv_rint(x); } \
  ADGEN_NV long long __nv_llround##f(Real x) { return __nv_round(x); } \
  ADGEN_NV Real __nv_nan##f(const signed char*) { return __builtin_nan(""); } \
  ADGEN_NV void __nv_sincos##f(Real x, Real* s, Real* c) { *s = __nv_sin(x), *c = __nv_cos(x); } \
  ADGEN_NV void __nv_sincospi##f(Real x, Real* s, Real* c) { *s = __nv_sinpi(x), *c = __nv_cospi(x); } \
  ADGEN_NV Real __nv_frexp##f(Real x, int* exponent) { \
    const int n = x == 0 || !__builtin_isfinite(x) ? 0 : adgen_math_ilogb(x) + 1; \
    *exponent = n; \
    return adgen_math_ldexp(x, -n); \
  } \
  ADGEN_NV Real __nv_modf##f(Real x, Real* whole) { \
    *whole = __nv_trunc(x); \
    return __builtin_copysign(__builtin_isinf(x) ? 0 : x - __nv_trunc(x), x); \
  } \
  ADGEN_NV Real __nv_remquo##f(Real x, Real y, int* quotient) { \
    *quotient = adgen_math_quotient_bits(x, y); \
    return __nv_remainder(x, y); \
  } \
  ADGEN_NV Real __nv_norm##f(int n, const Real* p) { \
    double length = 0; \
    for (int i = 0; i < n; ++i) length = __nv_hypot(length, p[i]); \
    return length; \
  } \
  ADGEN_NV Real __nv_rnorm##f(int n, const Real* p) { return 1 / __nv_norm##f(n, p); }
ADGEN_DEFINE_MIXED(double, )
ADGEN_DEFINE_MIXED(float, f)

ADGEN_NV int __nv_finitef(float x) { return __builtin_isfinite(static_cast<double>(x)); }
ADGEN_NV int __nv_isfinited(double x) { return __builtin_isfinite(x); }
ADGEN_NV int __nv_isinff(float x) { return __builtin_isinf(static_cast<double>(x)); }
ADGEN_NV int __nv_isinfd(double x) { return __builtin_isinf(x); }
ADGEN_NV int __nv_isnanf(float x) { return x != x; }
ADGEN_NV int __nv_isnand(double x) { return x != x; }
ADGEN_NV int __nv_signbitf(float x) { return __builtin_signbit(x); }
ADGEN_NV int __nv_signbitd(double x) { return __builtin_signbit(x); }

// Fast intrinsics.
#define ADGEN_FAST(name) ADGEN_NV float __nv_fast_##name(float x) { return __nv_##name(x); }
ADGEN_FAST(cosf) ADGEN_FAST(exp10f) ADGEN_FAST(expf) ADGEN_FAST(log10f) ADGEN_FAST(log2f) ADGEN_FAST(logf)
ADGEN_FAST(sinf) ADGEN_FAST(tanf) ADGEN_FAST(tanhf)
ADGEN_NV float __nv_fast_fdividef(float x, float y) { return x / y; }
ADGEN_NV float __nv_fast_powf(float x, float y) { return __nv_exp2(y * __nv_log2(x)); }
ADGEN_NV void __nv_fast_sincosf(float x, float* s, float* c) { __nv_sincosf(x, s, c); }
ADGEN_NV float __nv_saturatef(float x) { return x >= 1 ? 1 : x >= 0 ? x : 0; }
ADGEN_NV float __nv_frsqrt_rn(float x) { return __nv_rsqrt(x); }

#define ADGEN_ARITHMETIC(mode, Real, letter) \
  ADGEN_NV Real __nv_##letter##add_##mode(Real x, Real y) { return x + y; } \
  ADGEN_NV Real __nv_##letter##sub_##mode(Real x, Real y) { return x - y; } \
  ADGEN_NV Real __nv_##letter##mul_##mode(Real x, Real y) { return x * y; } \
  ADGEN_NV Real __nv_##letter##div_##mode(Real x, Real y) { return x / y; } \
  ADGEN_NV Real __nv_##letter##rcp_##mode(Real x) { return 1 / x; } \
  ADGEN_NV Real __nv_##letter##sqrt_##mode(Real x) { return __nv_sqrt(x); }
#define ADGEN_FUSED(mode, Real, name) \
  ADGEN_NV Real __nv_##name##_##mode(Real x, Real y, Real z) { return __nv_fma(x, y, z); }
ADGEN_EACH_MODE(ADGEN_ARITHMETIC, float, f)
ADGEN_EACH_MODE(ADGEN_ARITHMETIC, double, d)
ADGEN_EACH_MODE(ADGEN_FUSED, float, fmaf)
ADGEN_EACH_MODE(ADGEN_FUSED, float, fmaf_ieee)
ADGEN_EACH_MODE(ADGEN_FUSED, double, fma)

// Conversions.
#define ADGEN_CAST(mode, name, From, To) ADGEN_NV To __nv_##name##_##mode(From x) { return static_cast<To>(x); }
#define ADGEN_ROUND(name, From, To) \
  ADGEN_NV To __nv_##name##_rn(From x) { return __nv_rint(x); } \
  ADGEN_NV To __nv_##name##_rz(From x) { return __nv_trunc(x); } \
  ADGEN_NV To __nv_##name##_ru(From x) { return __nv_ceil(x); } \
  ADGEN_NV To __nv_##name##_rd(From x) { return __nv_floor(x); }
#define ADGEN_CONVERT(name, Integer) \
  ADGEN_ROUND(float2##name, float, Integer) \
  ADGEN_ROUND(double2##name, double, Integer) \
  ADGEN_EACH_MODE(ADGEN_CAST, name##2float, Integer, float) \
  ADGEN_EACH_MODE(ADGEN_CAST, name##2double, Integer, double)
ADGEN_CONVERT(int, int)
ADGEN_CONVERT(uint, unsigned)
ADGEN_CONVERT(ll, long long)
ADGEN_CONVERT(ull, unsigned long long)
ADGEN_EACH_MODE(ADGEN_CAST, double2float, double, float)

#define ADGEN_REINTERPRET(name, From, To) ADGEN_NV To __nv_##name(From x) { return __builtin_bit_cast(To, x); }
ADGEN_REINTERPRET(float_as_int, float, int)
ADGEN_REINTERPRET(float_as_uint, float, unsigned)
ADGEN_REINTERPRET(int_as_float, int, float)
ADGEN_REINTERPRET(uint_as_float, unsigned, float)
ADGEN_REINTERPRET(double_as_longlong, double, unsigned long long)
ADGEN_REINTERPRET(longlong_as_double, long long, double)
ADGEN_NV int __nv_double2hiint(double x) { return __nv_double_as_longlong(x) >> 32; }
ADGEN_NV int __nv_double2loint(double x) { return __nv_double_as_longlong(x); }
ADGEN_NV double __nv_hiloint2double(int high, int low) {
  return __nv_longlong_as_double(static_cast<unsigned long long>(high) << 32 | static_cast<unsigned>(low));
}

// Integer functions.
#define ADGEN_INTEGER(Integer, name, value) ADGEN_NV Integer __nv_##name(Integer x, Integer y) { return value; }
ADGEN_INTEGER(int, max, x > y ? x : y)
ADGEN_INTEGER(int, min, x < y ? x : y)
ADGEN_INTEGER(int, hadd, (static_cast<long long>(x) + y) >> 1)
ADGEN_INTEGER(int, rhadd, (static_cast<long long>(x) + y + 1) >> 1)
ADGEN_INTEGER(int, mul24, static_cast<long long>(x << 8 >> 8) * (y << 8 >> 8))
ADGEN_INTEGER(int, mulhi, static_cast<long long>(x) * y >> 32)
ADGEN_INTEGER(unsigned, umax, x > y ? x : y)
ADGEN_INTEGER(unsigned, umin, x < y ? x : y)
ADGEN_INTEGER(unsigned, urhadd, (static_cast<long long>(x) + y + 1) >> 1)
ADGEN_INTEGER(unsigned, umul24, (x & 0xffffff) * (y & 0xffffff))
ADGEN_INTEGER(unsigned, umulhi, static_cast<unsigned long long>(x) * y >> 32)
ADGEN_INTEGER(long long, llmax, x > y ? x : y)
ADGEN_INTEGER(long long, llmin, x < y ? x : y)
ADGEN_INTEGER(long long, mul64hi, static_cast<__int128>(x) * y >> 64)
ADGEN_INTEGER(unsigned long long, ullmax, x > y ? x : y)
ADGEN_INTEGER(unsigned long long, ullmin, x < y ? x : y)
ADGEN_INTEGER(unsigned long long, umul64hi, static_cast<unsigned __int128>(x) * y >> 64)
ADGEN_NV int __nv_uhadd(unsigned x, unsigned y) { return (static_cast<long long>(x) + y) >> 1; }
ADGEN_NV int __nv_abs(int x) { return x < 0 ? -x : x; }
ADGEN_NV long long __nv_llabs(long long x) { return x < 0 ? -x : x; }
ADGEN_NV int __nv_sad(int x, int y, int z) { return (x > y ? x - y : y - x) + z; }
ADGEN_NV unsigned __nv_usad(unsigned x, unsigned y, unsigned z) { return (x > y ? x - y : y - x) + z; }
ADGEN_NV int __nv_brev(int x) { return __builtin_bitreverse32(x); }
ADGEN_NV long long __nv_brevll(long long x) { return __builtin_bitreverse64(x); }
ADGEN_NV int __nv_clz(int x) { return x ? __builtin_clz(x) : 32; }
ADGEN_NV int __nv_clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
ADGEN_NV int __nv_ffs(int x) { return __builtin_ffs(x); }
ADGEN_NV int __nv_ffsll(long long x) { return __builtin_ffsll(x); }
ADGEN_NV int __nv_popc(unsigned x) { return __builtin_popcount(x); }
ADGEN_NV int __nv_popcll(unsigned long long x) { return __builtin_popcountll(x); }
ADGEN_NV int __nv_byte_perm(int x, int y, int selector) {
  const unsigned long long bytes = static_cast<unsigned long long>(y) << 32 | static_cast<unsigned>(x);
  unsigned result = 0;
  for (int i = 0; i < 4; ++i) result |= (bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return result;
}
// clang-format on

#endif

// What Clang's CUDA headers only declare.
static __device__ inline double nan(const char*) { return __builtin_nan(""); }
static __device__ inline float nanf(const char*) { return __builtin_nanf(""); }
