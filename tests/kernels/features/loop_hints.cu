// Loop hints and unrolling change speed and memory, never the result, even when the hint is wrong.

#pragma adgen reverse in(x) out(y) size(x: 5, counts: 8, y: 8)
#pragma adgen check grid(1) block(8) fill(counts: index())
#pragma adgen check grid(1) block(8) fill(counts: 23 * index())
__global__ void hint_too_small(const double* x, const int* counts, double* y) {
  double h = x[0];
#pragma adgen loop trips(4)
  for (int j = 0; j < counts[threadIdx.x]; ++j) h += 0.02 * sin(h * x[j % 5]);
  y[threadIdx.x] = h;
}

#pragma adgen reverse in(x) out(y) size(x: 5, counts: 8, y: 8)
#pragma adgen check grid(1) block(8) fill(counts: 3 * index())
__global__ void hint_of_one(const double* x, const int* counts, double* y) {
  double h = x[0];
  int j = 0;
#pragma adgen loop trips(1)
  while (j < counts[threadIdx.x]) {
#pragma adgen loop trips(3)
    do h += 0.05 * sin(h * x[j % 5]);
    while (++j % 5);
  }
  y[threadIdx.x] = h;
}

#pragma adgen reverse in(x) out(y) size(x: 5, y: 8)
#pragma adgen check grid(1) block(8) let(n = 40)
__global__ void hint_beside_unroll(const double* x, double* y, int n) {
  double h = x[0];
#pragma adgen loop trips(8)
#pragma unroll 4
  for (int j = 0; j < n + threadIdx.x; ++j) h += 0.02 * sin(h * x[j % 5]);
#pragma unroll
  for (int j = 0; j < 5; ++j) h = cos(h) * x[j];
  y[threadIdx.x] = h;
}
