// Template kernels, one launcher for each instantiation.

template <typename T, int N>
struct Vector {
  T v[N];
  __device__ T& operator[](int k) { return v[k]; }
  __device__ const T& operator[](int k) const { return v[k]; }
};

struct Square {
  template <typename T>
  __device__ T operator()(T v) const {
    return v * v;
  }
};

struct Leaky {
  float slope = 0.1f;
  __device__ float operator()(float v) const { return v > 0.0f ? v : slope * v; }
};

#pragma adgen reverse in(x) out(y) size(x: 4 * N, y: 4) instantiate(<float, 1>, <double, 3>)
#pragma adgen check grid(1) block(4)
template <typename T, int N>
__global__ void prefix_products(const T* x, T* y) {
  Vector<T, N> v;
  for (int k = 0; k < N; ++k) v[k] = x[threadIdx.x * N + k];
  for (int k = 1; k < N; ++k) v[k] *= sin(v[k - 1]);
  y[threadIdx.x] = v[N - 1];
}

#pragma adgen reverse in(x) out(y) size(x: 4 * Width, y: 4) instantiate(<false, true>, <true, false, 2>)
#pragma adgen check grid(1) block(4)
template <bool Multiplies, bool Squared, unsigned Width = 3>
__global__ void reduce_rows(const float* x, float* y) {
  float total = Multiplies;
  for (unsigned k = 0; k < Width; ++k) {
    float v = x[threadIdx.x * Width + k];
    if (Squared) v *= v;
    if constexpr (!Multiplies)
      total += v;
    else
      total *= v;
  }
  y[threadIdx.x] = total;
}

#pragma adgen reverse in(x) out(y) size(x: 4, y: 4) instantiate(<Square>, <Leaky>)
#pragma adgen check grid(1) block(4) let(function = Function{})
template <typename Function>
__global__ void apply(const float* x, float* y, Function function) {
  y[threadIdx.x] = function(x[threadIdx.x]);
}

#pragma adgen reverse size(x: n, y: n) instantiate(<float, int>, <double, size_t>)
#pragma adgen check grid(2) block(8) let(n = 50, gain = 1.5)
template <typename T, typename Index>
__global__ void grid_stride(const T* x, T gain, T* y, Index n) {
  for (Index i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    y[i] = T(0.5) * exp(gain * x[i]);
}
