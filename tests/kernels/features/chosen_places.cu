// Pointers and references whose target is chosen at run time.

#pragma adgen reverse in(a, b) out(y) size(a: 64, b: 64, y: 64)
#pragma adgen check grid(2) block(32)
__global__ void chosen_input(const float* a, const float* b, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float* from = i % 3 == 0 ? a + i : b + 63 - i;
  const float* other = a;
  if (*from > 0) other = b;
  y[i] = sinf(*from) * other[i / 2];
}

#pragma adgen reverse in(x) inout(even, odd) size(x: 32, even: 32, odd: 32)
#pragma adgen check grid(1) block(32)
__global__ void chosen_output(const float* x, float* even, float* odd) {
  int i = threadIdx.x;
  (i % 2 ? odd : even)[i] *= x[i];
  float low = 1, high = 2;
  (x[i] < 0 ? low : high) += x[i] * x[i];
  (i < 10 ? even[i] : odd[i]) += low * high;
}

__device__ const float& larger(const float& a, const float& b) {
  if (a < b) return b;
  return a;
}

#pragma adgen reverse in(x) out(y) size(x: 64, y: 32)
#pragma adgen check grid(1) block(32)
__global__ void reference_sees_later_stores(const float* x, float* y) {
  int i = threadIdx.x, next = 0;
  float a = x[i], b = x[i + 32], pair[2] = {a * b, a - b};
  const float& first = a > 0 ? a : b;
  const float& second = larger(a, b);
  const float& third = i % 2 ? pair[next++] : larger(a, b);
  a = sinf(a * b);
  b *= b;
  pair[0] *= 3;
  y[i] = first + 2 * second * third + next;
}

#pragma adgen reverse in(x) out(y) size(x: 32, y: 32)
#pragma adgen check grid(1) block(32) let(steps = 3)
#pragma adgen check grid(1) block(32) let(steps = 70)
__global__ void swapped_buffers(const float* x, float* y, int steps) {
  __shared__ float front[32], back[32];
  float *now = front, *next = back;
  int t = threadIdx.x;
  now[t] = x[t];
  __syncthreads();
  for (int step = 0; step < steps; ++step) {
    next[t] = 0.9f * now[t] + 0.1f * sinf(now[(t + 1) % 32]);
    __syncthreads();
    float* old = now;
    now = next;
    next = old;
  }
  y[t] = now[31 - t];
}

#pragma adgen reverse in(x, bias) out(y) size(x: 128, bias: 32, y: 32)
#pragma adgen check grid(1) block(32)
#pragma adgen check grid(1) block(32) let(bias = nullptr)
__global__ void sometimes_null(const float* x, const float* bias, float* y) {
  const float *previous = nullptr, *own = bias ? bias + threadIdx.x : nullptr;
  float sum = 0;
  for (const float* at = x + 4 * threadIdx.x; at < x + 4 * threadIdx.x + 4; ++at) {
    if (previous) sum += *previous * *at;
    previous = *at > 0 ? at : nullptr;
  }
  y[threadIdx.x] = own ? sum * *own : sum;
}

#pragma adgen reverse in(x) out(y) size(x: 64, y: 64)
#pragma adgen check grid(1) block(32)
__global__ void moved_to_the_output(const float* x, float* y) {
  const float* row = x + 2 * threadIdx.x;
  for (int k = 0; k < 2; ++k) y[2 * threadIdx.x + k] = expf(row[k]);
  row = y + 2 * threadIdx.x;
  float total = row[0] + row[1];
  for (int k = 0; k < 2; ++k) y[2 * threadIdx.x + k] = row[k] / total;
}
