// Global arrays that a thread overwrites and reads back, in several passes and at indices that may coincide.

#pragma adgen reverse inout(z) size(z: 4 * n)
#pragma adgen check grid(1) block(4) let(n = 5, passes = 3)
#pragma adgen check grid(1) block(4) let(n = 1, passes = 2)
__global__ void gauss_seidel(float* z, int n, int passes) {
  float* row = z + threadIdx.x * n;
  for (int pass = 0; pass < passes; ++pass)
    for (int j = 0; j < n; ++j) row[j] = sinf(row[(j + 1) % n] * row[j]) + 0.5f * row[j > 0 ? j - 1 : 0];
}

#pragma adgen reverse in(x) out(y) size(x: 4 * n, y: 4 * n)
#pragma adgen check grid(1) block(4) let(n = 5)
__global__ void softmax_in_passes(const float* x, float* y, int n) {
  x += threadIdx.x * n;
  y += threadIdx.x * n;
  float most = -INFINITY, sum = 0.0f;
  for (int j = 0; j < n; ++j) most = fmaxf(most, x[j]);
  for (int j = 0; j < n; ++j) sum += y[j] = expf(x[j] - most);
  for (int j = 0; j < n; ++j) y[j] /= sum;
}

#pragma adgen reverse in(lower, diagonal, upper, b) scratch(c) out(x) \
    size(lower: 3 * n, diagonal: 3 * n, upper: 3 * n, b: 3 * n, c: 3 * n, x: 3 * n)
#pragma adgen check grid(1) block(3) let(n = 5) fill(diagonal: random(3, 4))
__global__ void thomas(const double* lower, const double* diagonal, const double* upper, const double* b, double* c,
                       double* x, int n) {
  int o = threadIdx.x * n;
  c[o] = upper[o] / diagonal[o];
  x[o] = b[o] / diagonal[o];
  for (int j = o + 1; j < o + n; ++j) {
    double pivot = diagonal[j] - lower[j] * c[j - 1];
    c[j] = upper[j] / pivot;
    x[j] = (b[j] - lower[j] * x[j - 1]) / pivot;
  }
  for (int j = o + n - 2; j >= o; --j) x[j] -= c[j] * x[j + 1];
}

#pragma adgen reverse inout(a) size(a: 2 * n * n)
#pragma adgen check grid(1) block(2) let(n = 4) fill(a: index() % 16 % 5 ? random(-0.5, 0.5) : random(3, 4))
__global__ void cholesky(double* a, int n) {
  a += threadIdx.x * n * n;
  for (int r = 0; r < n; ++r)
    for (int c = 0; c <= r; ++c) {
      for (int k = 0; k < c; ++k) a[r * n + c] -= a[r * n + k] * a[c * n + k];
      a[r * n + c] = r == c ? sqrt(a[r * n + c]) : a[r * n + c] / a[c * n + c];
    }
}

#pragma adgen reverse inout(z) size(z: 27)
#pragma adgen check grid(1) block(9)
__global__ void indices_may_coincide(float* z) {
  float* own = z + 3 * threadIdx.x;
  int a = threadIdx.x % 3, b = threadIdx.x / 3;
  own[a] += own[b] * own[a];
  own[b] = sinf(own[a]) * own[b];
  own[a] -= own[b];
  own[b] += own[a];
  own[a] = own[b];
}

#pragma adgen reverse in(x) inout(z) size(x: 6, cursor: 4, z: 32)
#pragma adgen check grid(1) block(4) fill(cursor: index() % 2)
__global__ void integer_state(const float* x, int* cursor, float* z) {
  int i = threadIdx.x;
  for (int j = 0; j < 6; ++j)
    if ((i + j) % 3) z[8 * i + cursor[i]++] *= x[j];
}

#pragma adgen reverse in(x) out(y) size(x: 8, y: 16)
#pragma adgen check grid(1) block(8)
__global__ void last_store_wins(const float* x, float* y) {
  int i = threadIdx.x;
  for (int j = 0; j <= i; ++j) y[2 * i + j % 2] = x[j] * x[i];
  if (i % 3 == 0) y[2 * i] = 0.0f;
}

#pragma adgen reverse inout(z) size(z: 4 * n)
#pragma adgen check grid(1) block(4) let(n = 5)
__global__ void insertion_sort(float* z, int n) {
  float* row = z + threadIdx.x * n;
  for (int j = 1; j < n; ++j) {
    float key = row[j];
    int k = j - 1;
    while (k >= 0 && row[k] > key) {
      row[k + 1] = row[k];
      --k;
    }
    row[k + 1] = key;
  }
}

#pragma adgen reverse inout(z) size(z: 8)
#pragma adgen check grid(1) block(4) let(n = 3, which = 0)
#pragma adgen check grid(1) block(4) let(n = 3, which = 1)
__global__ void adds_to_itself(float* z, int n, int which) {
  for (int k = 0; k < n; ++k) z[2 * threadIdx.x] += 0.5f * z[2 * threadIdx.x + which];
}
