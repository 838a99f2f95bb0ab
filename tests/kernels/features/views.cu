// Parameters that hold the data pointers: accessors with private members, void pointers and arrays of pointers.
#include <cstdint>

template <class T, int kRank>
class Strided {
 public:
  __device__ Strided(T* data, const int64_t* strides) : data_(data), strides_(strides) {}
  __device__ decltype(auto) operator[](int64_t i) const {
    if constexpr (kRank == 1)
      return data_[i * strides_[0]];
    else
      return Strided<T, kRank - 1>(data_ + i * strides_[0], strides_ + 1);
  }

 private:
  T* data_;
  const int64_t* strides_;
};

template <class T>
class Extents {
 public:
  __host__ __device__ int64_t size(int axis) const { return sizes_[axis]; }

 protected:
  T* data_;
  int64_t sizes_[2], strides_[2];
};

template <class T>
class Matrix : public Extents<T> {
 public:
  __device__ auto operator[](int64_t row) const { return Strided<T, 2>(this->data_, this->strides_)[row]; }
};

#pragma adgen reverse in(a) out(b) size(a: a.size(0) * a.size(1), b: b.size(0) * b.size(1))
#pragma adgen check grid(3) block(8) fill(a.sizes_: index() == 0 ? 3 : 5, a.strides_: index() == 0 ? 5 : 1, a: random(1, 2)) \
    fill(b.sizes_: index() == 0 ? 3 : 5, b.strides_: index() == 0 ? 1 : 3)
__global__ void accessors(const Matrix<const float> a, Matrix<float> b) {
  const int row = blockIdx.x, column = threadIdx.x;
  if (column < a.size(1)) b[row][column] = logf(a[row][column]) * a[row][0];
}

struct Untyped {
  int n;
  const void *x, *bias, *order;
  void* y;
};

#pragma adgen reverse in(p.x, p.bias) out(p.y) optional(p.bias) size(p.x: p.n, p.bias: p.n, p.order: p.n, p.y: p.n) \
    instantiate(<float>, <double>)
#pragma adgen check grid(1) block(32) let(p.n = 30) fill(p.order: index() * 7 % p.n)
#pragma adgen check grid(1) block(32) let(p.n = 30, p.bias = nullptr)
template <class T>
__global__ void untyped(Untyped p) {
  const int i = threadIdx.x;
  if (i >= p.n) return;
  const T* x = static_cast<const T*>(p.x) + static_cast<const int*>(p.order)[i];
  const T* bias = p.bias ? static_cast<const T*>(p.bias) + i : nullptr;
  static_cast<T*>(p.y)[i] = *x * *x * (bias ? *bias : T(1));
}

#pragma adgen reverse in(source) out(target) size(source: 6 * row_bytes, target: 24)
#pragma adgen check grid(6) block(4) let(row_bytes = 20)
__global__ void byte_strides(const char* source, void* target, int row_bytes) {
  const float* row = reinterpret_cast<const float*>(source + blockIdx.x * row_bytes);
  static_cast<float*>(target)[4 * blockIdx.x + threadIdx.x] = row[threadIdx.x] * row[4];
}

struct Operands { const float* terms[2]; };

#pragma adgen reverse in(p.terms[0], p.terms[1]) out(u, v) size(p.terms[0]: 8, p.terms[1]: 8, u: 8, v: 8)
#pragma adgen check grid(1) block(8)
__global__ void pointer_arrays(Operands p, float* u, float* v) {
  float* results[] = {u, v};
  for (int k = 0; k < 2; ++k) results[k][threadIdx.x] = p.terms[k][threadIdx.x] * p.terms[threadIdx.x % 2][0];
}

struct Material { float stiffness[2]; int kind; };

namespace world {
__constant__ float weights[3];
__constant__ Material material;
__device__ float2 totals[16];
__device__ float staging[16];
}  // namespace world

#pragma adgen reverse in(x, weights, world::material) inout(totals) scratch(staging) size(x: 18)
#pragma adgen check grid(1) block(16) let(material.kind = 1) fill(weights: index() + 1)
__global__ void device_variables(const float* x) {
  using namespace world;
  const int i = threadIdx.x;
  staging[i] = 0;
  for (int k = 0; k < 3; ++k) staging[i] += weights[k] * x[i + k];
  __syncthreads();
  totals[i].y *= staging[15 - i] * material.stiffness[material.kind];
}
