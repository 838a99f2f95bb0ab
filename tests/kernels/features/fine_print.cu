// Corners of C++: conversions, the order of evaluation, access and names.

#pragma adgen reverse in(x)out(y) size(x : 64, y : 64)
#pragma adgen check grid(1) block(8) let(m = -1)
__global__ void logical_shift(const float* x, float* y, int m) {
  int t = threadIdx.x;
  int h = t * m - 1;
  h = (unsigned)h >> 28;
  y[t] = x[t] * h;
}

__device__ void operator+=(float2& a, float2 b) {
  a.x += b.x;
  a.y += b.y;
}
#pragma adgen reverse in(x)out(y) size(x : 64, y : 64)
#pragma adgen check grid(1) block(8)
__global__ void assignment_order(const float* x, float* y) {
  int t = threadIdx.x;
  float2 a[2] = {};
  int j = 0;
  a[j++] += make_float2(x[t + 8 * j], 0);
  y[t] = a[0].x;
}

#pragma adgen reverse in(x)out(y) size(x : 64, y : 64)
#pragma adgen check grid(1) block(8)
__global__ void keyword_behind_underscore(const float* x, float* y) {
  int t = threadIdx.x;
  float _new = x[t] * x[t + 8];
  y[t] = sinf(_new) * _new;
}

class A {
  struct B {
    static __device__ float f(float v) { return v * v; }
  };

 public:
  __device__ float g(float v) const { return B::f(v); }
};
#pragma adgen reverse in(x)out(y) size(x : 64, y : 64)
#pragma adgen check grid(1) block(8)
__global__ void private_helper(const float* x, float* y) {
  int t = threadIdx.x;
  y[t] = sinf(A().g(x[t]));
}

#pragma adgen reverse in(x)out(y) size(x : 64, y : 64)
#pragma adgen check grid(1) block(8) let(n = 5)
__global__ void narrow_increment(const float* x, float* y, int n) {
  int t = threadIdx.x;
  float s = 1;
  unsigned char d = n + 250;
  d++;
  for (int j = d; j < n; ++j) s = s * x[t + j] + 1;
  y[t] = s;
}

struct Who {
  int id = threadIdx.x;
};
#pragma adgen inactive
__device__ int who() {
  Who w;
  return w.id;
}
#pragma adgen reverse in(x)out(y) size(x : 64, y : 64)
#pragma adgen check grid(1) block(8)
__global__ void default_member(const float* x, float* y) {
  int t = threadIdx.x;
  y[who()] = x[who()] * x[0];
}

#pragma adgen reverse in(x)out(y) size(x : 64, y : 64)
#pragma adgen check grid(1) block(8)
__global__ void local_helper(const float* x, float* y) {
  int t = threadIdx.x;
  struct Op {
    static __device__ float f(float v) { return v * v; }
  };
  y[t] = sinf(Op::f(x[t]));
}

#pragma adgen reverse in(x)out(y) size(x : 64, y : 64)
#pragma adgen check grid(1) block(8)
__global__ void store_moves_its_index(const float* x, float* y) {
  int t = threadIdx.x;
  int nx[4] = {0, 2, 3, 1};
  int j = nx[nx[0]] = 2;
  y[t] = x[t + 8 * j];
}

struct S {
  float cast;
  int t;
};
#pragma adgen reverse in(x)out(y) size(x : 64, y : 64)
#pragma adgen check grid(1) block(8)
__global__ void member_spells_a_type(const float* x, float* y) {
  int t = threadIdx.x;
  S size = {x[t], t};
  float s = 1;
  for (size_t j = 0; j < (size_t)size.t; ++j) s = s * x[j] + size.cast * size.t;
  y[t] = s;
}

#pragma adgen reverse in(x)out(y) size(x : 64, y : 64)
#pragma adgen check grid(1) block(8)
__global__ void truncating_increment(const float* x, float* y) {
  int t = threadIdx.x;
  float s = 1;
  long long p = 0;
  for (int j = 0; j < 4; ++j) {
    s = s * x[t + (p >> 30 & 7)] + 1;
    p = (unsigned)p + 0x80000000u;
  }
  y[t] = s;
}
