// Helpers with reference and pointer arguments that may be the same object, overloads, templates and defaults.

__device__ void rotate(float& a, float& b, const float& angle) {
  a = a * cosf(angle) - b * sinf(angle);
  b = a * sinf(angle) + b * cosf(angle);
}

__device__ void axpy(float* to, const float* from, int n, float factor = 0.5f) {
  for (int k = 0; k < n; ++k) *to++ += factor * sinf(*from++);
}

template <typename T>
__device__ void exchange(T& a, T& b) {
  T held = a;
  a = b;
  b = held;
}

__device__ float& element(float* matrix, int r, int c) { return matrix[2 * r + c]; }

__device__ float next(float& state) { return state = sinf(state) + 0.25f; }

__device__ bool intersect(float a, float b, float* distance) {
  if (a < b) return false;
  if (distance) *distance = a * b;
  return true;
}

template <int N>
__device__ float power(float x) {
  if constexpr (N == 0)
    return 1.0f;
  else
    return x * power<N - 1>(x);
}

__device__ float squash(float x) { return x > 0.0f ? x * x : sinf(x); }
__device__ double squash(double x) { return exp(x); }

__device__ float iterate(float x, int count) {
  for (; count > 0; --count) x = cosf(x) * x + 0.3f;
  return x;
}

#pragma adgen reverse inout(z) size(z: 16)
#pragma adgen check grid(1) block(4)
__global__ void aliased_references(float* z) {
  float* own = z + 4 * threadIdx.x;
  float a = own[0];
  rotate(a, a, a);
  rotate(own[threadIdx.x], own[1], own[2]);
  rotate(a, own[3], a * 2.0f);
  exchange(own[threadIdx.x], own[2]);
  exchange(a, own[0]);
  own[1] *= a;
}

#pragma adgen reverse inout(z) size(z: 16)
#pragma adgen check grid(1) block(4)
__global__ void overlapping_pointers(float* z) {
  float* own = &z[4 * threadIdx.x];
  float local[4] = {own[0], own[1]};
  axpy(own + 1, own, 3);
  axpy(local, local + 1, 3, own[3]);
  axpy(own, local, 4, own[0]);
  element(own, 1, threadIdx.x % 2) *= element(local, 0, 1);
}

#pragma adgen reverse in(x) out(y) size(x: 8, y: 8)
#pragma adgen check grid(1) block(8)
__global__ void results_and_effects(const float* x, float* y) {
  float state = x[threadIdx.x], distance = 1.0f;
  float draws[2] = {next(state), next(state)};
  if (intersect(x[0], state - 0.3f, nullptr) || intersect(draws[0], x[1], &distance)) state *= next(distance);
  y[threadIdx.x] = state * distance + draws[0] * draws[1];
}

#pragma adgen reverse in(x) out(y) size(x: 8, y: 8)
#pragma adgen check grid(1) block(8)
__global__ void overloads_and_templates(const float* x, float* y) {
  float v = x[threadIdx.x];
  y[threadIdx.x] = power<3>(squash(v)) + squash(0.5 * v) * iterate(iterate(v, threadIdx.x), 2) + v;
}

#pragma adgen reverse inout(z) size(z: 16)
#pragma adgen check grid(1) block(4)
__global__ void reference_keeps_its_element(float* z) {
  int k = 4 * threadIdx.x;
  float& bound = z[k];
  const float& after = z[++k];
  ++k;
  z[k - 1] *= z[k];
  bound *= after;
}
