// Adjoints that the user writes: a closed form for a solver, several outputs, pointers and shared memory.

// The root r of r^3 + a r = b.
__device__ float root(float a, float b) {
  float r = 1;
again:
  const float step = (r * r * r + a * r - b) / (3 * r * r + a);
  r -= step;
  if (fabsf(step) > 1e-6f) goto again;
  return r - (r * r * r + a * r - b) / (3 * r * r + a);
}

#pragma adgen adjoint of(root) in(a, b)
__device__ void root_adjoint(float a, float& d_a, float b, float& d_b, float d_result) {
  const float r = root(a, b), slope = 3 * r * r + a;
  d_a -= d_result * r / slope;
  d_b += d_result / slope;
}

template <class T, int kCount>
__device__ void normalize(const T* v, int stride, T* unit, T& length) {
  length = 0;
  for (int k = 0; k < kCount; ++k) length += v[k * stride] * v[k * stride];
  length = sqrt(length);
  for (int k = 0; k < kCount; ++k) unit[k] = v[k * stride] / length;
}

#pragma adgen adjoint of(normalize) in(v) out(unit, length) size(unit: kCount) instantiate(<float, 2>, <float, 3>)
template <class T, int kCount>
__device__ void normalize_adjoint(const T* v, T* d_v, int stride, T* unit, const T* d_unit, T& length, const T& d_length) {
  T along = 0;
  for (int k = 0; k < kCount; ++k) along += unit[k] * d_unit[k];
  for (int k = 0; k < kCount; ++k) d_v[k * stride] += (d_unit[k] - along * unit[k]) / length + d_length * unit[k];
}

__device__ void turn(float2& point, float angle) {
  point = {point.x * cosf(angle) - point.y * sinf(angle), point.x * sinf(angle) + point.y * cosf(angle)};
}

#pragma adgen adjoint of(turn) inout(point) in(angle)
__device__ void turn_adjoint(float2& point, float2& d_point, float angle, float& d_angle) {
  turn(point, angle);
  d_angle += d_point.y * point.x - d_point.x * point.y;
  turn(d_point, -angle);
}

#pragma adgen reverse in(x) out(y) size(x: 40, y: 4 * 32)
#pragma adgen check grid(1) block(32) let(steps = 5) fill(x: random(0.5, 2))
__global__ void solvers(const float* x, float* y, int steps) {
  const int i = threadIdx.x;
  float own[2] = {root(x[i], 2 * x[i + 1]), root(3, x[i])}, length;
  normalize<float, 2>(own, 1, own, length);
  float2 point = {own[0], own[1] * length};
  for (int step = 0; step < steps; ++step)
    if (step != i % 4) turn(point, point.x * x[step]);
  normalize<float, 3>(x + i, 2, y + 4 * i, length);
  y[4 * i + 3] = point.x * point.y * length;
}

__device__ float block_sum(float term) {
  __shared__ float terms[32];
  __syncthreads();
  terms[threadIdx.x] = term;
  __syncthreads();
  float sum = 0;
  for (unsigned k = 0; k < blockDim.x; ++k) sum += terms[k];
  return sum;
}

__device__ float softmax(const float* scores) {
  const float weight = expf(scores[threadIdx.x]);
  return weight / block_sum(weight);
}

#pragma adgen adjoint of(softmax) in(scores)
__device__ void softmax_adjoint(const float* scores, float* d_scores, float d_result) {
  const float share = softmax(scores);
  d_scores[threadIdx.x] += share * (d_result - block_sum(share * d_result));
}

#pragma adgen reverse in(x) out(y) size(x: 64, y: 64)
#pragma adgen check grid(2) block(32) let(rounds = 3)
__global__ void sharpen(const float* x, float* y, int rounds) {
  __shared__ float scores[32];
  const int i = blockIdx.x * 32 + threadIdx.x;
  float share = x[i];
  for (int round = 0; round < rounds; ++round) {
    scores[31 - threadIdx.x] = 3 * share + x[i];
    __syncthreads();
    share = softmax(scores) * block_sum(share * share);
  }
  y[i] = share;
}

__shared__ float gains[32];

// It waits for the caller's stores, and its adjoint doesn't say so.
__device__ float mirrored(const float* values) {
  __syncthreads();
  return gains[threadIdx.x] * values[31 - threadIdx.x];
}

#pragma adgen adjoint of(mirrored) in(values)
__device__ void mirrored_adjoint(const float* values, float* d_values, float d_result) {
  d_values[31 - threadIdx.x] += gains[threadIdx.x] * d_result;
}

__device__ float radical(float v, float* square) {
  if (square) *square = v * v;
  return sqrtf(v);
}

#pragma adgen adjoint of(radical) in(v) out(square) size(square: 1)
__device__ void radical_adjoint(float v, float& d_v, float* square, const float* d_square, float d_result) {
  d_v += d_result / (2 * sqrtf(v));
  if (square) d_v += 2 * *square / v * *d_square;
}

#pragma adgen reverse in(x) out(y) size(x: 32, y: 64)
#pragma adgen check grid(1) block(32)
__global__ void sometimes(const float* x, float* y) {
  __shared__ float values[32];
  const int i = threadIdx.x;
  gains[31 - i] = 1 + i;
  const float root = radical(x[i], x[i] > 0.5f ? y + 32 + i : nullptr);  // NaN where it isn't chosen
  values[i] = x[i] > 0.1f ? root : x[i];
  y[i] = mirrored(values);
}

// Only the device knows which member of a vector each number is.
__device__ float neighbours(const float* v, int stride) { return v[0] * v[stride]; }

#pragma adgen adjoint of(neighbours) in(v)
__device__ void neighbours_adjoint(const float* v, float* d_v, int stride, float d_result) {
  d_v[0] += d_result * v[stride];
  d_v[stride] -= -d_result * v[0];
}

#pragma adgen reverse in(x, w) out(y) size(x: 4, w: 16, y: 12)
#pragma adgen check grid(1) block(12)
__global__ void supplied_on_a_view(const float4* x, const float* w, float* y) {
  const int i = threadIdx.x;
  const float* numbers = reinterpret_cast<const float*>(x);
  y[i] = neighbours(numbers + i, i % 3 + 1) + neighbours(i % 2 ? numbers : w, i) + neighbours(i % 2 ? w : numbers, i);
}

// The kernel's shared memory as an output and as a constant, and an array that is changed in place.
__device__ void weighted_square(float v, const float* weight, float& square) { square = v * v * *weight; }

#pragma adgen adjoint of(weighted_square) in(v) out(square)
__device__ void weighted_square_adjoint(float v, float& d_v, const float* weight, float& square, const float& d_square) {
  d_v += 2 * v * *weight * d_square;
}

__device__ void each_sine(const float* from, float* to, int count) {
  for (int k = 0; k < count; ++k) to[k] = sinf(from[k]);
}

#pragma adgen adjoint of(each_sine) in(from) out(to) size(to: 3)
__device__ void each_sine_adjoint(const float* from, float* d_from, float* to, const float* d_to, int count) {
  for (int k = 0; k < count; ++k) d_from[k] += cosf(from[k]) * d_to[k];
}

#pragma adgen reverse in(x) out(y) size(x: 32, y: 32)
#pragma adgen check grid(1) block(32) let(count = 3)
__global__ void supplied_in_shared_memory(const float* x, float* y, int count) {
  __shared__ float weights[32], tile[32];
  const int t = threadIdx.x;
  weights[t] = 0.1f * t;
  __syncthreads();
  weighted_square(x[t], weights + 31 - t, tile[t]);
  __syncthreads();
  float v[3] = {tile[31 - t], tile[t], x[t]};
  each_sine(v, v, count);
  y[t] = v[0] * v[1] + v[2];
}
