// Local arrays: partly initialised, of two dimensions, indexed by data, reused between trips and reached by pointers.

__device__ void multiply(const float (&a)[2][2], const float b[][2], float product[2][2]) {
  for (int r = 0; r < 2; ++r)
    for (int c = 0; c < 2; ++c) product[r][c] = a[r][0] * b[0][c] + a[r][1] * b[1][c];
}

#pragma adgen reverse in(x) out(y) size(x: 8, y: 8)
#pragma adgen check grid(1) block(2) let(n = 3)
__global__ void matrix_power(const float* x, float* y, int n) {
  float m[2][2], power[2][2] = {{1.0f}, {0.0f, 1.0f}};
  for (int k = 0; k < 4; ++k) m[k / 2][k % 2] = x[4 * threadIdx.x + k];
  for (int j = 0; j < n; ++j) multiply(power, m, power);
  for (int k = 0; k < 4; ++k) y[4 * threadIdx.x + k] = power[k / 2][k % 2];
}

#pragma adgen reverse in(x) out(y) size(x: n, bins: n, y: 4)
#pragma adgen check grid(1) block(4) let(n = 12) fill(bins: random(0, 4))
__global__ void private_histogram(const float* x, const int* bins, float* y, int n) {
  float sums[4] = {};
  for (int j = 0; j < n; ++j) sums[(bins[j] + threadIdx.x) % 4] += x[j];
  for (int j = 1; j < 4; ++j) sums[j] += sums[j - 1];
  float total = 1.0f;
  for (float& sum : sums) sum = sinf(sum);
  for (float sum : sums) total *= sum + 1.5f;
  y[threadIdx.x] = total;
}

#pragma adgen reverse in(x) out(y) size(x: n, y: 4)
#pragma adgen check grid(1) block(4) let(n = 9)
__global__ void delay_line(const float* x, float* y, int n) {
  float taps[3] = {0.1f * threadIdx.x}, sum = 0.0f;
  for (int j = 0; j < n; ++j) {
    float terms[2] = {x[j]};
    terms[j % 2] += taps[2] * taps[1];
    for (int k = 2; k > 0; --k) taps[k] = taps[k - 1];
    taps[0] = sinf(terms[0] - terms[1]);
    sum += taps[0] * taps[1];
  }
  y[threadIdx.x] = sum;
}

#pragma adgen reverse in(x) out(y) size(x: 16, y: 4)
#pragma adgen check grid(1) block(4) let(n = 3)
__global__ void double_buffer(const float* x, float* y, int n) {
  float buffers[2][4];
  for (int k = 0; k < 4; ++k) buffers[0][k] = x[4 * threadIdx.x + k];
  for (int j = 0; j < n; ++j) {
    const float* from = buffers[j & 1];
    float* to = buffers[~j & 1];
    for (int k = 0; k < 4; ++k) to[k] = sinf(from[k] + from[(k + 1) % 4]);
  }
  y[threadIdx.x] = buffers[n & 1][0] * buffers[n & 1][3];
}

#pragma adgen reverse in(x) out(y) size(x: 20, y: 4)
#pragma adgen check grid(1) block(4)
__global__ void sorted_by_index(const float* x, float* y) {
  float v[5];
  int order[5] = {0, 1, 2, 3, 4};
  for (int k = 0; k < 5; ++k) v[k] = x[5 * threadIdx.x + k];
  for (int a = 0; a < 4; ++a)
    for (int b = 0; b < 4 - a; ++b)
      if (v[order[b]] > v[order[b + 1]]) {
        int held = order[b];
        order[b] = order[b + 1];
        order[b + 1] = held;
      }
  v[order[0]] *= v[order[4]];
  order[order[0]] = 2;
  y[threadIdx.x] = v[order[2]] * v[0] + v[order[1]];
}

#pragma adgen reverse in(x) out(y) size(x: 6, y: 4)
#pragma adgen check grid(1) block(4)
__global__ void stack_machine(const float* x, float* y) {
  float stack[8];
  int top = 0;
  for (int j = 0; j < 6; ++j) {
    stack[top++] = x[j];
    while (top > 1 && (j + top + threadIdx.x) % 3) {
      float right = stack[--top];
      stack[top - 1] = sinf(stack[top - 1]) * right + 0.5f;
    }
  }
  y[threadIdx.x] = stack[0] * stack[top - 1];
}
