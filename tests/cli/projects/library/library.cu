// Uses many kinds of declaration that a private copy must get right.
#include <cfloat>
#include <type_traits>
#include <vector>

#include "library.grad.h"
#include "shapes.h"

#define SQUARE(v) ((v) * (v))
#define UNUSED_MACRO unused
#ifdef __CUDA_ARCH__
#define ROOT __fsqrt_rn
#else
#define ROOT sqrtf
#endif

__host__ __device__ float shapes::Ray::at(float t) const { return origin + slope * t; }

namespace shapes {
namespace detail {

template <class T>
struct Traits {
  static constexpr bool kIsFine = false;
};

template <>
struct Traits<float> {
  static constexpr bool kIsFine = true;
};

template <class T, std::enable_if_t<Traits<T>::kIsFine, int> = 0>
__device__ T gain(T) {
  return 3;
}

}  // namespace detail

namespace inner = detail;

template <class T>
class Box {
 public:
  __device__ explicit Box(T value) : value_(value) {}
  std::vector<T> unused_list() const { return {value_}; }
  friend __device__ T open(const Box& box) { return box.value_; }

 private:
  T value_;
};

}  // namespace shapes

using namespace shapes;

enum Mode { kPlain, kSquared };
typedef struct {
  float low, high;
} Range;
constexpr float kLow = FLT_EPSILON;
std::vector<float> unused_table;

float host_bound(float v) { return v < 1 ? 1 : v; }

__host__ __device__ float at_least_one(float v) {
#ifdef __CUDA_ARCH__
  return __fmul_rn(1, fmaxf(v, 1));
#else
  return host_bound(v);
#endif
}

// Rises gently, and so is safe for a naïve caller.
__host__ __device__ float gentle(float v) { return ROOT(at_least_one(v)); }

__device__ float2 fminf(float2 a, float2 b) { return {fminf(a.x, b.x), fminf(a.y, b.y)}; }
__device__ float unused_helper(float v) { return v; }

template <int kMode>
__device__ float shaped(float v) {
  return v;
}

template <>
__device__ float shaped<kSquared>(float v) {
  return SQUARE(v);
}

int pixels(int side) { return SQUARE(side); }
#undef SQUARE

#pragma adgen reverse in(rays) out(image) size(rays: pixels(side), image: pixels(side))
extern "C" __global__ void shade(const Ray* rays, float* image, int side) {
  const Range range{kLow, 100};
  const int i = threadIdx.x;
  if (i >= side * side) return;
  const float height = fminf(float2{rays[i].at(2), 0}, float2{range.high, range.low}).x;
  image[i] = inner::gain(height) * shaped<kSquared>(open(Box<float>(height))) * gentle(side * side);
}

int main() { return shade_grad({0, 1}, nullptr, nullptr, nullptr, nullptr, 0); }
