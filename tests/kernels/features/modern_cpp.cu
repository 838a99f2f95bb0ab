// Lambdas, functors, structured bindings, range-for and class hierarchies.
#include <initializer_list>

namespace ops {

enum class Curve { kSine, kSquare };

template <Curve kCurve>
struct Traits {
  using Real = float;
  static constexpr int kTerms = kCurve == Curve::kSine ? 2 : 3;
  __device__ static Real apply(Real v, Real gain = 1.5f) {
    if constexpr (kCurve == Curve::kSine)
      return gain * sinf(v);
    else
      return gain * v * v;
  }
};

struct Leaky {
  float slope;
  __device__ float operator()(float v) const { return v > 0 ? v : slope * v; }
};

__device__ inline float cube(float v) { return v * v * v; }

template <float (*kFunction)(float)>
__device__ float twice(float v) { return kFunction(kFunction(v)); }

template <class Function>
__device__ void for_each_below(int count, Function&& visit) {
  for (int k = 0; k < count; ++k) visit(k);
}

__device__ inline float through(float (*function)(float), float v) { return function ? function(v) + v : v; }

template <class... Rest>
__device__ float damped(float first, const Rest&... rest) { return (first * ... * cosf(rest)); }

struct Polar { float length, angle; };

__device__ inline Polar polar(float a, float b) { return {hypotf(a, b), atan2f(b, a)}; }

#pragma adgen reverse in(x, leaky) out(y) size(x: 96, y: 32) instantiate(<Traits<Curve::kSine>>, <Traits<Curve::kSquare>>)
#pragma adgen check grid(1) block(32) let(leaky.slope = 0.2f)
template <class Chosen>
__global__ void closures(const float* x, float* y, Leaky leaky) {
  const int i = threadIdx.x;
  typename Chosen::Real sum = 0;
  float own[3] = {x[3 * i], x[3 * i + 1], x[3 * i + 2]};
  auto add = [&sum, own, scale = x[i] + 2](auto k) mutable {
    scale *= 0.5f;
    sum += scale * Chosen::apply(own[k]);
  };
  own[0] = 7;  // the closure has its own copy
  for_each_below(Chosen::kTerms, add);
  for_each_below(2, [&](int k) { [&] { sum = leaky(sum * own[k + 1]); }(); });
  auto [length, angle] = polar(own[1], own[2] + 3);
  auto& [first, second, third] = own;
  second *= angle;
  for (float term : {first, second, third}) sum += term * length;
  for (auto& term : own) sum += ({ float half = term / 2; half * half; });
  y[i] = sum + twice<cube>(x[i]) + through(cube, angle) + through([](float v) { return v * v; }, damped(x[i], x[0], x[1]));
}

#pragma adgen reverse in(x) out(y) size(x: 32, y: 32) instantiate(<cube, 2, 3>)
#pragma adgen check grid(1) block(32)
template <float (*kFunction)(float), int... kFactors>
__global__ void mapped(const float* x, float* y) { y[threadIdx.x] = kFunction(x[threadIdx.x]) * (kFactors + ...); }

}  // namespace ops

struct Counted { int count = 2; };

struct Weighted {
  float weight, value;
  __device__ Weighted(float w, float v) : weight(w), value(v) {}
  __device__ explicit Weighted(float v) : Weighted(0.5f * v, v) {}
  __device__ ~Weighted() {}
};

template <class Derived>
struct Doubling {
  __device__ float doubled() const { return 2 * static_cast<const Derived*>(this)->total(); }
};

struct Sample : Counted, Weighted, Doubling<Sample> {
  using Weighted::Weighted;
  float value = 0.25f;  // hides the base's
  float grid[2][2] = {{1, 2}, {3, 4}};
  __device__ float total() const {
    return [this] { return count * weight * Weighted::value + value * grid[1][0]; }();
  }
  __device__ operator float() const { return doubled(); }
};

struct Accumulator {
  float& sum;
  __device__ Accumulator& operator<<(float term) {
    sum += term * term;
    return *this;
  }
};

#pragma adgen reverse in(x) out(y) size(x: 33, y: 32)
#pragma adgen check grid(1) block(32)
__global__ void hierarchies(const float* x, float* y) {
  const int i = threadIdx.x;
  Sample sample(x[i]);
  sample.grid[1][i % 2] *= x[i + 1];
  Weighted& base = sample;
  base.value += x[i + 1];
  const Sample copy = sample;
  float sum = 0;
  Accumulator{sum} << copy << base.weight;
  y[i] = sum;
}

#pragma adgen reverse in(a, b) out(y) size(a: 32, b: 32, y: 32)
#pragma adgen check grid(1) block(32)
__global__ void listed_pointers(const float* a, const float* b, float* y) {
  float product = 1;
  for (const float* array : {a, b, a}) product *= array[threadIdx.x];
  y[threadIdx.x] = product;
}
