// Pointers that are offset, advanced in loops, compared, swapped or null.

#pragma adgen reverse in(x) out(y) size(x: 4 * n, y: 4 * n)
#pragma adgen check grid(1) block(4) let(n = 5)
__global__ void walks(const float* x, float* y, int n) {
  const float *begin = x + size_t(threadIdx.x) * n, *end = begin + n;
  float* out = &y[threadIdx.x * n + n];
  float h = 0.5f;
  for (const float* p = begin; p != end; ++p) *--out = h = sinf(h + *p * end[begin - p - 1]);
}

#pragma adgen reverse in(x) out(y) size(x: 12, y: 4)
#pragma adgen check grid(1) block(4)
__global__ void pointer_to_best(const float* x, float* y) {
  const float* best = x + threadIdx.x;
  for (const float* p = best; p < x + 12; p += 3)
    if (*p > *best) best = p;
  y[threadIdx.x] = *best * *best * (1 + (best - x));
}

#pragma adgen reverse in(x, bias) out(y, squares) size(x: 4, bias: 4, y: 4, squares: 4)
#pragma adgen check grid(1) block(4)
#pragma adgen check grid(1) block(4) let(bias = nullptr, squares = nullptr)
__global__ void null_arrays(const float* x, const float* bias, float* y, float* squares) {
  int i = threadIdx.x;
  float v = sinf(x[i] + (bias != nullptr ? bias[i] : 0.0f));
  y[i] = v;
  if (squares) squares[i] = v * v;
}

#pragma adgen reverse in(x) out(y) size(x: 4, y: 4)
#pragma adgen check grid(1) block(4)
__global__ void one_based(const float* __restrict__ x, float* __restrict__ y) {
  --x, --y;
  unsigned i = threadIdx.x + 1;
  const float* last = x + 5;
  *(y + i) = sinf(x[i]) * *(last - i);
}

#pragma adgen reverse inout(z) size(z: 24)
#pragma adgen check grid(1) block(4) let(steps = 3)
__global__ void swapped_halves(float* z, int steps) {
  float *from = z + 6 * threadIdx.x, *to = from + 3;
  for (int j = 0; j < steps; ++j) {
    for (int k = 0; k < 3; ++k) to[k] = sinf(from[k] * from[(k + 1) % 3]) + from[k];
    float* held = from;
    from = to;
    to = held;
  }
}

#pragma adgen reverse in(x) out(y) size(x: 4, y: 4)
#pragma adgen check grid(1) block(4)
__global__ void rows_of_fixed_width(const float (*x)[3], float y[][2]) {
  y[threadIdx.x][0] = x[threadIdx.x][0] * x[0][1];
  y[threadIdx.x][1] = y[threadIdx.x][0] * x[threadIdx.x][2];
}

struct Triple { float d[3]; };
#pragma adgen reverse inout(v) size(v: 8)
#pragma adgen check grid(1) block(8)
__global__ void ranges_over_member(Triple* v) {
  for (float& e : v[threadIdx.x].d) e *= e;
}

#pragma adgen reverse in(x) out(y) size(x: 6, y: 2)
#pragma adgen check grid(1) block(2)
__global__ void subtracts_across_rows(const float* x, float* y) {
  float table[2][3] = {{x[0], x[1], x[2]}, {x[3], x[4], x[5]}};
  const float *from = &table[0][1], *to = &table[threadIdx.x][2];
  y[threadIdx.x] = (to - from) * *to * *from;
}
