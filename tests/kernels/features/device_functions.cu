// `reverse` on __device__ functions. The checker calls each from a kernel, with other values in every thread.

#pragma adgen reverse
#pragma adgen check grid(1) block(32) let(sharpness = 2.0f)
__device__ float softplus(float x, float sharpness) { return log1pf(expf(sharpness * x)) / sharpness; }

struct Pendulum {
  float length, damping;
  int steps;
};

#pragma adgen reverse in(p, push) inout(angle) out(energy)
#pragma adgen check grid(2) block(16) let(p.length = 1.5f, p.damping = 0.1f, p.steps = 5)
#pragma adgen check grid(1) block(4) let(p.length = 1.5f, p.damping = 0.5f, p.steps = 200)
__device__ float2 swing(const Pendulum& p, float push, float& angle, float& energy) {
  float speed = push;
  for (int step = 0; step < p.steps; ++step) {
    speed -= 0.02f * (sinf(angle) / p.length + p.damping * speed);
    angle += 0.02f * speed;
  }
  energy = 0.5f * speed * speed - cosf(angle);
  return make_float2(p.length * sinf(angle), -p.length * cosf(angle));
}

#pragma adgen reverse in(table, at) out(y) size(table: n, y: 64)
#pragma adgen check grid(2) block(32) let(n = 10)
__device__ void interpolate(const float* table, int n, float at, float* y) {
  float position = (0.5f + 0.5f * at) * (n - 1);
  int left = min(static_cast<int>(position), n - 2);
  float share = position - left;
  y[blockIdx.x * blockDim.x + threadIdx.x] = (1 - share) * table[left] + share * table[left + 1];
}

#pragma adgen reverse inout(v) size(v: 3)
#pragma adgen check grid(1) block(1)
__device__ void normalize_in_place(float* v) {
  for (int pass = 0; pass < 2; ++pass) {
    float scale = rsqrtf(v[0] * v[0] + v[1] * v[1] + v[2] * v[2] + 0.3f);
    for (int k = 0; k < 3; ++k) v[k] *= scale;
  }
}

namespace lanes {

#pragma adgen reverse in(value) instantiate(<float, 32>, <double, 8>)
#pragma adgen check grid(1) block(64)
template <class T, int kWidth>
__device__ T largest_square(T value) {
  value *= value;
  for (int distance = kWidth / 2; distance > 0; distance /= 2)
    value = max(value, __shfl_xor_sync(0xffffffffu, value, distance, kWidth));
  return value;
}

}  // namespace lanes

#pragma adgen reverse in(factor)
#pragma adgen check grid(2) block(16)
__device__ float block_product(float factor) {
  __shared__ float partial[16];
  partial[threadIdx.x] = 1 + 0.5f * factor;
  __syncthreads();
  for (int half = 8; half > 0; half /= 2) {
    if (threadIdx.x < half) partial[threadIdx.x] *= partial[threadIdx.x + half];
    __syncthreads();
  }
  return partial[0];
}

#pragma adgen reverse inout(a) size(a: 4)
#pragma adgen check grid(1) block(1)
__device__ void mix_neighbours(float* a) {
  for (int i = 0; i < 4; i++) a[i] = tanhf(a[i] + a[(i + 1) % 4]);
}
