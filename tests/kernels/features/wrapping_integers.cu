// Integers that wrap, so that indices which look distinct or ordered are not.

#pragma adgen reverse in(table) out(y) size(table: 256, y: 300)
#pragma adgen check grid(3) block(100)
__global__ void narrowed_index(const float* table, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned char slot = i;
  y[i] = sinf(table[slot]);
}

#pragma adgen reverse in(table) out(y) size(table: 16, y: 64)
#pragma adgen check grid(2) block(32)
__global__ void hashed_index(const float* table, float* y) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x, state = i;
  float product = 1;
  for (int level = 0; level < 3; ++level) {
    state = state * 2654435761u + 12345u;
    product *= table[state >> 28];
  }
  y[i] = product;
}

#pragma adgen reverse in(ring) out(y) size(ring: 256, y: 8)
#pragma adgen check grid(1) block(8) let(head = 250, tail = 5)
__global__ void ring_buffer(const float* ring, float* y, unsigned char head, unsigned char tail) {
  float state = 0.1f * threadIdx.x;
  for (unsigned char slot = head; slot != tail; ++slot) state = sinf(state + ring[slot]);
  y[threadIdx.x] = state;
}

#pragma adgen reverse in(c, x) out(y) size(c: n, x: 8, y: 8)
#pragma adgen check grid(1) block(8) let(n = 5)
__global__ void count_down_past_zero(const float* c, const float* x, float* y, unsigned n) {
  float value = 0;
  for (unsigned k = n - 1; k < n; --k) value = value * x[threadIdx.x] + c[k];
  y[threadIdx.x] = value;
}
