// Names that would mean something else where the generated code uses them.
constexpr float scale = 1.5f, grid = 0.5f, d_v = 0.25f;
__constant__ float d_y[2] = {2, 3};
__device__ float tile[2] = {4, 5};

__device__ void bump(float& v) { v = v * v * scale * d_v + tile[1] * v; }
__device__ float activate(float v, float scale) {
  float own = v * d_v;
  own = own * own * ::scale;
  return own * scale;
}

#pragma adgen reverse in(x) out(y) size(x: 128, y: 64)
#pragma adgen check grid(1) block(64) let(n = 40)
__global__ void by_parameters(const float* x, float* y, int n) {
  __shared__ float tile[64];
  const int t = threadIdx.x;
  tile[t] = x[t];
  __syncthreads();
  float v = tile[63 - t];
  bump(v);
  for (int step = 0; step < n; ++step) v = sinf(v * grid + x[step]);
  y[t] = activate(v, x[t + 64]) * d_y[t & 1];
}

struct Setting {
  static constexpr float gain = 2;
};
namespace detail {
constexpr float weight = 3;
}
constexpr float order = 3, rate = 2, late = 2;

template <class S>
__device__ float amplified(float v) {
  return v * v * S::gain;
}
__device__ float cubed(float v) { return v * v * v; }
__device__ void step(float& v) { v = amplified<Setting>(v) * cubed(v) * detail::weight * order * rate * late; }
#define late 3.0f
#define cubed(v) sinf(v)

namespace other {
constexpr float rate = 5;
}
namespace inner {
struct Setting {
  static constexpr float gain = 5;
};
namespace detail {
constexpr float weight = 5;
}
enum { order = 5 };
using other::rate;

#pragma adgen reverse in(x) out(y) size(x: 32, y: 32)
#pragma adgen check grid(1) block(32)
__global__ void by_a_namespace(const float* x, float* y) {
  float v = x[threadIdx.x];
  step(v);
  y[threadIdx.x] = v * (float)order + Setting::gain + detail::weight + rate + late;
}
}  // namespace inner

template <int kFactor = 1>
__device__ float power(float v) {
  return v * v * kFactor;
}
template <float (*kFunction)(float)>
__device__ float applied(float v) {
  return kFunction(v) * v;
}
template <class T>
__device__ float through(float v) {
  return T::of(v) * v;
}

__device__ float pair_product(const float& first) { return (&first)[0] * (&first)[1]; }
__device__ float shaped(const float& v) { return v * v; }
__device__ float shaped(float&& v) { return sinf(v); }
__device__ void store(float* y, float v, float w) { *y = shaped(v) * w; }

#pragma adgen reverse in(x) out(y) size(x: 64, y: 32)
#pragma adgen check grid(1) block(32)
__global__ void by_arguments(const float* x, float* y) {
  struct Local {
    static __device__ float of(float v) { return sinf(v); }
  };
  const int t = threadIdx.x;
  store(y + t, x[t] * 2, applied<power<3>>(x[t]) * through<Local>(x[t + 32]) * pair_product(x[t]));
}
