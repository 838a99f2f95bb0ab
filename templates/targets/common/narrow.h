// __half, __nv_bfloat16 and their pairs, with the real ones' layouts. Each operation works in float and rounds once.
namespace adgen_narrow {

template <int kFractionBits>
struct Format {
  static constexpr int kBias = (1 << (14 - kFractionBits)) - 1;
  static constexpr unsigned kInfinity = 0x7fffu >> kFractionBits << kFractionBits;

  __host__ __device__ static float widen(unsigned bits) {
    const unsigned size = bits & 0x7fff, shifted = size << (23 - kFractionBits);
    const unsigned word = size >= kInfinity ? shifted | 0x7f800000 : shifted;
    float value;
    __builtin_memcpy(&value, &word, sizeof value);
    if (kBias < 127) value *= 0x1p112f;  // the difference of the biases
    return bits >> 15 ? -value : value;
  }

  // Adding a large power of two leaves the fraction in the low bits, rounded to nearest with ties to even.
  __host__ __device__ static unsigned short narrow(double value) {
    const unsigned sign = __builtin_signbit(value) ? 0x8000 : 0;
    if (value != value) return 0x7fff;
    unsigned long long word;
    __builtin_memcpy(&word, &value, sizeof word);
    int exponent = static_cast<int>(word >> 52 & 0x7ff) - 1023;
    if (exponent > kBias) return static_cast<unsigned short>(sign | kInfinity);
    if (exponent < 1 - kBias) exponent = 1 - kBias;
    word = static_cast<unsigned long long>(1023 + exponent + 52 - kFractionBits) << 52;
    double sum;
    __builtin_memcpy(&sum, &word, sizeof sum);
    sum += __builtin_fabs(value);
    __builtin_memcpy(&word, &sum, sizeof word);
    return static_cast<unsigned short>(
        sign | ((static_cast<unsigned>(exponent + kBias - 1) << kFractionBits) + (word & 0xffff)));
  }

  // Towards zero, or away from it.
  __host__ __device__ static unsigned short narrow(float value, bool is_inwards) {
    const unsigned short nearest = narrow(value);
    const float error = __builtin_fabsf(widen(nearest)) - __builtin_fabsf(value);
    return static_cast<unsigned short>(nearest + (is_inwards ? -(error > 0) : error < 0));
  }
};

}  // namespace adgen_narrow

#define ADGEN_INLINE __host__ __device__ inline
#define ADGEN_OPERATOR(T, Pair, op, name, pair_name)                                 \
  ADGEN_INLINE T operator op(T a, T b) { return T(float(a) op float(b)); }           \
  ADGEN_INLINE Pair operator op(Pair a, Pair b) { return {a.x op b.x, a.y op b.y}; } \
  ADGEN_INLINE T& operator op## = (T & a, T b) { return a = a op b; }                \
  ADGEN_INLINE Pair& operator op## = (Pair & a, Pair b) { return a = a op b; }       \
  ADGEN_INLINE T name(T a, T b) { return a op b; }                                   \
  ADGEN_INLINE Pair pair_name(Pair a, Pair b) { return a op b; }
#define ADGEN_COMPARISON(T, op, name)                                      \
  ADGEN_INLINE bool operator op(T a, T b) { return float(a) op float(b); } \
  ADGEN_INLINE bool name(T a, T b) { return a op b && a == a && b == b; }
#define ADGEN_UNARY(T, Pair, name, pair_name, function)           \
  __device__ inline T name(T a) { return T(function(float(a))); } \
  __device__ inline Pair pair_name(Pair a) { return {name(a.x), name(a.y)}; }
#define ADGEN_BINARY(T, Pair, name, pair_name, function)                         \
  __device__ inline T name(T a, T b) { return T(function(float(a), float(b))); } \
  __device__ inline Pair pair_name(Pair a, Pair b) { return {name(a.x, b.x), name(a.y, b.y)}; }
#define ADGEN_MATH(T, Pair, name) ADGEN_UNARY(T, Pair, h##name, h2##name, name##f)

#define ADGEN_NARROW(T, Pair, word, kFractionBits)                                                                 \
  struct __attribute__((may_alias)) T {                                                                            \
    unsigned short __x;                                                                                            \
                                                                                                                   \
    T() = default;                                                                                                 \
    template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>                                \
    ADGEN_INLINE T(Number value) : __x(adgen_narrow::Format<kFractionBits>::narrow(static_cast<double>(value))) {} \
    ADGEN_INLINE operator float() const { return adgen_narrow::Format<kFractionBits>::widen(__x); }                \
  };                                                                                                               \
  struct __attribute__((may_alias, aligned(4))) Pair {                                                             \
    T x, y;                                                                                                        \
                                                                                                                   \
    Pair() = default;                                                                                              \
    ADGEN_INLINE Pair(T low, T high) : x(low), y(high) {}                                                          \
  };                                                                                                               \
  ADGEN_OPERATOR(T, Pair, +, __hadd, __hadd2)                                                                      \
  ADGEN_OPERATOR(T, Pair, -, __hsub, __hsub2)                                                                      \
  ADGEN_OPERATOR(T, Pair, *, __hmul, __hmul2)                                                                      \
  ADGEN_OPERATOR(T, Pair, /, __hdiv, __h2div)                                                                      \
  ADGEN_COMPARISON(T, ==, __heq)                                                                                   \
  ADGEN_COMPARISON(T, !=, __hne)                                                                                   \
  ADGEN_COMPARISON(T, <, __hlt)                                                                                    \
  ADGEN_COMPARISON(T, <=, __hle)                                                                                   \
  ADGEN_COMPARISON(T, >, __hgt)                                                                                    \
  ADGEN_COMPARISON(T, >=, __hge)                                                                                   \
  ADGEN_INLINE T operator-(T a) { return T(-float(a)); }                                                           \
  ADGEN_INLINE Pair operator-(Pair a) { return {-a.x, -a.y}; }                                                     \
  ADGEN_INLINE bool __hisnan(T a) { return a != a; }                                                               \
  ADGEN_INLINE T __hfma(T a, T b, T c) { return T(double(a) * double(b) + double(c)); }                            \
  ADGEN_INLINE Pair __hfma2(Pair a, Pair b, Pair c) { return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)}; }     \
  ADGEN_UNARY(T, Pair, __hneg, __hneg2, -)                                                                         \
  ADGEN_UNARY(T, Pair, __habs, __habs2, fabsf)                                                                     \
  ADGEN_UNARY(T, Pair, hrcp, h2rcp, 1 /)                                                                           \
  ADGEN_UNARY(T, Pair, hrsqrt, h2rsqrt, rsqrtf)                                                                    \
  ADGEN_BINARY(T, Pair, __hmax, __hmax2, fmaxf)                                                                    \
  ADGEN_BINARY(T, Pair, __hmin, __hmin2, fminf)                                                                    \
  ADGEN_MATH(T, Pair, exp)                                                                                         \
  ADGEN_MATH(T, Pair, exp2)                                                                                        \
  ADGEN_MATH(T, Pair, exp10)                                                                                       \
  ADGEN_MATH(T, Pair, log)                                                                                         \
  ADGEN_MATH(T, Pair, log2)                                                                                        \
  ADGEN_MATH(T, Pair, log10)                                                                                       \
  ADGEN_MATH(T, Pair, sin)                                                                                         \
  ADGEN_MATH(T, Pair, cos)                                                                                         \
  ADGEN_MATH(T, Pair, tanh)                                                                                        \
  ADGEN_MATH(T, Pair, sqrt)                                                                                        \
  ADGEN_MATH(T, Pair, ceil)                                                                                        \
  ADGEN_MATH(T, Pair, floor)                                                                                       \
  ADGEN_MATH(T, Pair, rint)                                                                                        \
  ADGEN_MATH(T, Pair, trunc)                                                                                       \
  ADGEN_INLINE float __##word##2float(T a) { return a; }                                                           \
  ADGEN_INLINE T __float2##word(float a) { return a; }                                                             \
  ADGEN_INLINE T __float2##word##_rn(float a) { return a; }                                                        \
  ADGEN_INLINE T __double2##word(double a) { return a; }                                                           \
  ADGEN_INLINE T __int2##word##_rn(int a) { return a; }                                                            \
  ADGEN_INLINE unsigned short __##word##_as_ushort(T a) { return a.__x; }                                          \
  ADGEN_INLINE T __ushort_as_##word(unsigned short bits) {                                                         \
    T a;                                                                                                           \
    a.__x = bits;                                                                                                  \
    return a;                                                                                                      \
  }                                                                                                                \
  ADGEN_INLINE T __float2##word##_rz(float a) {                                                                    \
    return __ushort_as_##word(adgen_narrow::Format<kFractionBits>::narrow(a, true));                               \
  }                                                                                                                \
  ADGEN_INLINE T __float2##word##_ru(float a) {                                                                    \
    return __ushort_as_##word(adgen_narrow::Format<kFractionBits>::narrow(a, a < 0));                              \
  }                                                                                                                \
  ADGEN_INLINE T __float2##word##_rd(float a) {                                                                    \
    return __ushort_as_##word(adgen_narrow::Format<kFractionBits>::narrow(a, a > 0));                              \
  }                                                                                                                \
  ADGEN_INLINE float2 __##word##22float2(Pair a) { return make_float2(a.x, a.y); }                                 \
  ADGEN_INLINE Pair __float22##word##2_rn(float2 a) { return {a.x, a.y}; }                                         \
  ADGEN_INLINE Pair __float2##word##2_rn(float a) { return {a, a}; }                                               \
  ADGEN_INLINE Pair __floats2##word##2_rn(float a, float b) { return {a, b}; }                                     \
  ADGEN_INLINE Pair __##word##2##word##2(T a) { return {a, a}; }                                                   \
  ADGEN_INLINE Pair __halves2##word##2(T a, T b) { return {a, b}; }                                                \
  ADGEN_INLINE Pair make_##word##2(T a, T b) { return {a, b}; }                                                    \
  ADGEN_INLINE T __low2##word(Pair a) { return a.x; }                                                              \
  ADGEN_INLINE T __high2##word(Pair a) { return a.y; }                                                             \
  ADGEN_INLINE float __low2float(Pair a) { return a.x; }                                                           \
  ADGEN_INLINE float __high2float(Pair a) { return a.y; }                                                          \
  ADGEN_INLINE Pair __lowhigh2highlow(Pair a) { return {a.y, a.x}; }                                               \
  __device__ inline T atomicAdd(T* element, T value) { return adgen_narrow_add(element, value); }                  \
  __device__ inline Pair atomicAdd(Pair* element, Pair value) {                                                    \
    return {atomicAdd(&element->x, value.x), atomicAdd(&element->y, value.y)};                                     \
  }

template <class T>
__device__ T adgen_narrow_add(T* element, T value) {
  T old, sum;
  old.__x = __atomic_load_n(&element->__x, __ATOMIC_RELAXED);
  do {
    sum = old + value;
  } while (!__atomic_compare_exchange_n(&element->__x, &old.__x, sum.__x, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
  return old;
}

ADGEN_NARROW(__half, __half2, half, 10)
ADGEN_NARROW(__nv_bfloat16, __nv_bfloat162, bfloat16, 7)
using half = __half;
using half2 = __half2;
using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;

#undef ADGEN_NARROW
#undef ADGEN_MATH
#undef ADGEN_BINARY
#undef ADGEN_UNARY
#undef ADGEN_COMPARISON
#undef ADGEN_OPERATOR
#undef ADGEN_INLINE
