// What CUDA's math and integer functions add to the C library's, which has other meanings for some of their names.
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __sincosf sincosf
#define __powf powf
#define rsqrt adgen_rsqrt
#define rsqrtf adgen_rsqrtf
#define sinpi adgen_sinpi
#define sinpif adgen_sinpif
#define cospi adgen_cospi
#define cospif adgen_cospif

template <class To, class From>
To same_bits(From value) {
  To result;
  memcpy(&result, &value, sizeof result);
  return result;
}

template <class T>
T opaque(T value) {
  const volatile T held = value;
  return held;
}

template <class Integer>
Integer saturated(double x) {
  using Limits = std::numeric_limits<Integer>;
  if (x != x) return 0;
  return x <= static_cast<double>(Limits::min())   ? Limits::min()
         : x >= static_cast<double>(Limits::max()) ? Limits::max()
                                                   : static_cast<Integer>(x);
}

// The argument is reduced exactly, so that whole turns give exactly 0.
inline double sine_of_turns(double x) {
  const double whole = rint(x), sine = sin(M_PI * (x - whole));
  return fmod(whole, 2) == 0 ? sine : -sine;
}

inline double scaled_erfc(double x) {
  if (x < 25) return exp(x * x) * erfc(x);
  double fraction = x;
  for (int depth = 8; depth > 0; --depth) fraction = x + depth / 2.0 / fraction;
  return M_2_SQRTPI / 2 / fraction;
}

// Newton's method on log erfc, which is concave, from a start beyond the root.
inline double inverse_erfc(double y) {
  if (y > 1) return -inverse_erfc(2 - y);
  if (!(y > 0)) return y == 0 ? INFINITY : NAN;
  double x = sqrt(-log(y));
  for (int step = 0; step < 8; ++step) x += (log(scaled_erfc(x)) - x * x - log(y)) * scaled_erfc(x) / M_2_SQRTPI;
  return x;
}

inline double inverse_erf(double y) {
  const double x = copysign(inverse_erfc(1 - fabs(y)), y);
  return fabs(y) < 0.5 ? x - (erf(x) - y) * exp(x * x) / M_2_SQRTPI : x;  // 1 - y has lost a small y's digits
}

inline double modified_bessel(int order, double x) {
  double term = order ? x / 2 : 1, sum = term;
  for (int k = 1; fabs(term) > 1e-17 * fabs(sum); ++k) sum += term *= x * x / (4.0 * k * (k + order));
  return sum;
}

namespace api {

inline int __float_as_int(float x) { return same_bits<int>(x); }
inline unsigned __float_as_uint(float x) { return same_bits<unsigned>(x); }
inline float __int_as_float(int x) { return same_bits<float>(x); }
inline float __uint_as_float(unsigned x) { return same_bits<float>(x); }
inline long long __double_as_longlong(double x) { return same_bits<long long>(x); }
inline double __longlong_as_double(long long x) { return same_bits<double>(x); }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline int __clz(int x) { return x ? __builtin_clz(static_cast<unsigned>(x)) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(static_cast<unsigned long long>(x)) : 64; }
inline int __mulhi(int a, int b) { return static_cast<int>(int64_t{a} * b >> 32); }
inline unsigned __umulhi(unsigned a, unsigned b) { return static_cast<unsigned>(uint64_t{a} * b >> 32); }
inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
inline int __mul24(int a, int b) {
  const auto low = [](int x) { return int64_t{(x & 0xffffff) ^ 0x800000} - 0x800000; };
  return static_cast<int>(low(a) * low(b));
}
inline unsigned __brev(unsigned x) {
  unsigned reversed = 0;
  for (int bit = 0; bit < 32; ++bit) reversed |= (x >> bit & 1) << (31 - bit);
  return reversed;
}

#define ADGEN_EXTREMES(A, B)            \
  inline auto min(A a, B b) {           \
    const decltype(a + b) x = a, y = b; \
    return y < x || x != x ? y : x;     \
  }                                     \
  inline auto max(A a, B b) {           \
    const decltype(a + b) x = a, y = b; \
    return y > x || x != x ? y : x;     \
  }
#define ADGEN_EXTREMES_OF(A, B) ADGEN_EXTREMES(A, A) ADGEN_EXTREMES(A, B) ADGEN_EXTREMES(B, A) ADGEN_EXTREMES(B, B)
ADGEN_EXTREMES_OF(int, unsigned)
ADGEN_EXTREMES_OF(long, unsigned long)
ADGEN_EXTREMES_OF(long long, unsigned long long)
ADGEN_EXTREMES_OF(float, double)
#undef ADGEN_EXTREMES_OF
#undef ADGEN_EXTREMES

inline float __fdividef(float a, float b) { return a / b; }
inline float fdividef(float a, float b) { return a / b; }
inline double fdivide(double a, double b) { return a / b; }
inline float __saturatef(float x) { return x > 0 ? (x < 1 ? x : 1) : 0; }
inline float __frsqrt_rn(float x) { return static_cast<float>(1 / sqrt(double{x})); }

// The operands and the result pass through memory, so that no arithmetic is fused or moved past a change of mode.
#define ADGEN_ROUNDED(Result, name, suffix, mode, value, ...)  \
  inline Result name##suffix(__VA_ARGS__) {                    \
    if (mode != FE_TONEAREST) fesetround(mode);                \
    const volatile Result result = static_cast<Result>(value); \
    if (mode != FE_TONEAREST) fesetround(FE_TONEAREST);        \
    return result;                                             \
  }
#define ADGEN_ROUNDINGS(Result, name, value, ...)                     \
  ADGEN_ROUNDED(Result, name, _rn, FE_TONEAREST, value, __VA_ARGS__)  \
  ADGEN_ROUNDED(Result, name, _rz, FE_TOWARDZERO, value, __VA_ARGS__) \
  ADGEN_ROUNDED(Result, name, _ru, FE_UPWARD, value, __VA_ARGS__)     \
  ADGEN_ROUNDED(Result, name, _rd, FE_DOWNWARD, value, __VA_ARGS__)
#define ADGEN_ARITHMETIC(T, prefix)                        \
  ADGEN_ROUNDINGS(T, prefix##add, opaque(a) + b, T a, T b) \
  ADGEN_ROUNDINGS(T, prefix##sub, opaque(a) - b, T a, T b) \
  ADGEN_ROUNDINGS(T, prefix##mul, opaque(a) * b, T a, T b) \
  ADGEN_ROUNDINGS(T, prefix##div, opaque(a) / b, T a, T b) \
  ADGEN_ROUNDINGS(T, prefix##rcp, 1 / opaque(a), T a)      \
  ADGEN_ROUNDINGS(T, prefix##sqrt, sqrt(opaque(a)), T a)
#define ADGEN_CONVERSIONS(T, name, Integer, integer)                                    \
  ADGEN_ROUNDINGS(T, __##integer##2##name, opaque(a), Integer a)                        \
  inline Integer __##name##2##integer##_rn(T a) { return saturated<Integer>(rint(a)); } \
  inline Integer __##name##2##integer##_rz(T a) { return saturated<Integer>(a); }       \
  inline Integer __##name##2##integer##_ru(T a) { return saturated<Integer>(ceil(a)); } \
  inline Integer __##name##2##integer##_rd(T a) { return saturated<Integer>(floor(a)); }
#define ADGEN_ALL_CONVERSIONS(T)          \
  ADGEN_CONVERSIONS(T, T, int, int)       \
  ADGEN_CONVERSIONS(T, T, unsigned, uint) \
  ADGEN_CONVERSIONS(T, T, long long, ll)  \
  ADGEN_CONVERSIONS(T, T, unsigned long long, ull)

ADGEN_ARITHMETIC(float, __f)
ADGEN_ARITHMETIC(double, __d)
ADGEN_ROUNDINGS(float, __fmaf, fmaf(opaque(a), b, c), float a, float b, float c)
ADGEN_ROUNDINGS(double, __fma, fma(opaque(a), b, c), double a, double b, double c)
ADGEN_ROUNDINGS(float, __double2float, opaque(a), double a)
ADGEN_ALL_CONVERSIONS(float)
ADGEN_ALL_CONVERSIONS(double)
#undef ADGEN_ALL_CONVERSIONS
#undef ADGEN_CONVERSIONS
#undef ADGEN_ARITHMETIC
#undef ADGEN_ROUNDINGS
#undef ADGEN_ROUNDED

// Each has a form for double, and two for float.
#define ADGEN_FUNCTION(name, namef, value, PARAMETERS, ...)                                                          \
  inline double name(PARAMETERS(double)) { return value; }                                                           \
  inline float namef(PARAMETERS(float)) { return static_cast<float>(name(__VA_ARGS__)); }                            \
  template <class T, class... More, class = std::enable_if_t<std::is_same_v<decltype((T() + ... + More())), float>>> \
  float name(T first, More... more) {                                                                                \
    return namef(first, more...);                                                                                    \
  }
#define ADGEN_X(T) T x
#define ADGEN_XY(T) T x, T y
#define ADGEN_XYZ(T) T x, T y, T z
#define ADGEN_XYZW(T) T x, T y, T z, T w
#define ADGEN_UNARY(name, namef, value) ADGEN_FUNCTION(name, namef, value, ADGEN_X, 1.0 * x)
ADGEN_UNARY(rsqrt, rsqrtf, 1 / sqrt(x))
ADGEN_UNARY(rcbrt, rcbrtf, 1 / cbrt(x))
ADGEN_UNARY(sinpi, sinpif, sine_of_turns(x))
ADGEN_UNARY(cospi, cospif, sine_of_turns(0.5 - fmod(fabs(x), 2)))
ADGEN_UNARY(erfcx, erfcxf, scaled_erfc(x))
ADGEN_UNARY(erfinv, erfinvf, inverse_erf(x))
ADGEN_UNARY(erfcinv, erfcinvf, inverse_erfc(x))
ADGEN_UNARY(normcdf, normcdff, erfc(-x* M_SQRT1_2) / 2)
ADGEN_UNARY(normcdfinv, normcdfinvf, -M_SQRT2* inverse_erfc(2 * x))
ADGEN_UNARY(cyl_bessel_i0, cyl_bessel_i0f, modified_bessel(0, x))
ADGEN_UNARY(cyl_bessel_i1, cyl_bessel_i1f, modified_bessel(1, x))
ADGEN_FUNCTION(rhypot, rhypotf, 1 / hypot(x, y), ADGEN_XY, 1.0 * x, y)
ADGEN_FUNCTION(norm3d, norm3df, hypot(hypot(x, y), z), ADGEN_XYZ, 1.0 * x, y, z)
ADGEN_FUNCTION(rnorm3d, rnorm3df, 1 / norm3d(x, y, z), ADGEN_XYZ, 1.0 * x, y, z)
ADGEN_FUNCTION(norm4d, norm4df, hypot(hypot(x, y), hypot(z, w)), ADGEN_XYZW, 1.0 * x, y, z, w)
ADGEN_FUNCTION(rnorm4d, rnorm4df, 1 / norm4d(x, y, z, w), ADGEN_XYZW, 1.0 * x, y, z, w)
#undef ADGEN_UNARY
#undef ADGEN_XYZW
#undef ADGEN_XYZ
#undef ADGEN_XY
#undef ADGEN_X
#undef ADGEN_FUNCTION

template <class T>
void sincospi(Same<T> x, T* sine, T* cosine) {
  *sine = sinpi(x), *cosine = cospi(x);
}
inline void sincospif(float x, float* sine, float* cosine) { sincospi(x, sine, cosine); }
inline void sincos(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }

template <class T>
T norm(int count, const T* values) {
  T length = 0;
  for (int k = 0; k < count; ++k) length = hypot(length, values[k]);
  return length;
}
inline float normf(int count, const float* values) { return norm(count, values); }
inline float rnormf(int count, const float* values) { return 1 / norm(count, values); }
template <class T>
T rnorm(int count, const T* values) {
  return 1 / norm(count, values);
}

}  // namespace api
