// Loops whose length only the device knows, at lengths on both sides of each size at which checkpoints change.

#pragma adgen reverse in(x) out(y) size(x: 7, counts: 12, y: 12)
#pragma adgen check grid(1) block(12) \
    fill(counts: (index() < 3 ? 1 : index() < 6 ? 32 : index() < 9 ? 64 : 1024) + index() % 3 - 1)
#pragma adgen check grid(1) block(12) fill(counts: index() == 5 ? 5003 : index())
__global__ void count_from_memory(const double* x, const int* counts, double* y) {
  double p = x[0], q = x[1];
  for (int j = 0; j < counts[threadIdx.x]; ++j) {
    p -= 0.002 * sin(q) * (2.0 + x[j % 7]);
    q += 0.002 * p;
  }
  y[threadIdx.x] = p * q;
}

#pragma adgen reverse in(x) out(y) size(x: 7, counts: 3, y: 3)
#pragma adgen check grid(1) block(3) fill(counts: 3 + 33 * index())
__global__ void nested_counts(const double* x, const int* counts, double* y) {
  double h = x[0];
  int outer = counts[threadIdx.x];
  while (outer--) {
    double g = h;
    for (int k = 0;; ++k) {
      g += 0.01 * sin(g * x[k % 7] + h);
      if (k >= outer * 7 % 41) break;
      int depth = k % 3;
      do g -= 0.001 * g * g;
      while (depth--);
    }
    if (outer % 5 == 0) continue;
    h = 0.9 * h + 0.1 * g;
  }
  y[threadIdx.x] = h;
}

#pragma adgen reverse in(x) out(y) size(x: 5, y: 6)
#pragma adgen check grid(1) block(2) let(limit = 1100)
__global__ void array_carried(const double* x, double* y, int limit) {
  double state[3] = {x[0], x[1], x[2]};
  unsigned seed = threadIdx.x + 1;
  for (int steps = 0; steps * steps < limit * limit; ++steps) {
    seed = seed * 1664525u + 1013904223u;
    state[(seed >> 8) % 3] += 0.003 * sin(state[(seed >> 16) % 3] * x[3] + x[4]);
  }
  for (int k = 0; k < 3; ++k) y[3 * threadIdx.x + k] = state[k];
}

#pragma adgen reverse in(rate) inout(z) size(counts: 3, z: 3)
#pragma adgen check grid(1) block(3) let(rate = 0.002) fill(counts: 1 + 600 * index())
__global__ void element_carried(const int* counts, double rate, double* z) {
  int left = counts[threadIdx.x];
  while (left > 0) {
    z[threadIdx.x] += rate * cos(z[threadIdx.x]);
    left -= 1 + left % 2;
  }
}

#pragma adgen reverse inout(z) size(offsets: 4, z: 120)
#pragma adgen check grid(1) block(3) fill(offsets: 13 * index() * index())
__global__ void segmented_scan(const int* offsets, double* z) {
  for (int j = offsets[threadIdx.x] + 1; j < offsets[threadIdx.x + 1]; ++j) z[j] = sin(z[j] + z[j - 1]);
}

#pragma adgen reverse in(x) out(y) size(x: 4, next: 50, y: 4)
#pragma adgen check grid(1) block(4) fill(next: index() == 49 ? -1 : index() + 1)
__global__ void linked_list(const double* x, const int* next, double* y) {
  double h = 0.3;
  for (int node = 15 * threadIdx.x; node != -1; node = next[node]) h += 0.05 * sin(h * x[node % 4]);
  y[threadIdx.x] = h;
}
