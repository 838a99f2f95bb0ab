// Counted loops of many shapes. Each carries a value, so its trips must be revisited in exactly the reverse order.

#pragma adgen reverse in(x) out(y) size(x: n, y: 4)
#pragma adgen check grid(1) block(4) let(n = 11, step = 3)
#pragma adgen check grid(1) block(4) let(n = 2, step = 5)
__global__ void strided(const float* x, float* y, int n, int step) {
  float h = 0.5f;
  for (int j = threadIdx.x; j <= n - 1; j += step) h = sinf(h + x[j]);
  for (int j = n - 1 - threadIdx.x; j >= 0; j -= step) h = cosf(h * x[j]);
  for (int j = n - 1, back = -step; j > 0; j += back) h = sinf(h - x[j]);
  y[threadIdx.x] = h;
}

#pragma adgen reverse in(x) out(y) size(x: n, y: 4)
#pragma adgen check grid(1) block(4) let(n = 7)
#pragma adgen check grid(1) block(4) let(n = 1)
__global__ void unsigned_countdowns(const float* x, float* y, unsigned n) {
  float h = 0.1f * threadIdx.x;
  for (size_t j = n; j-- > 0;) h = sinf(h + x[j]);
  for (unsigned j = n; j >= 1; --j) h = h * x[j - 1] + 0.5f;
  for (unsigned j = n; j != 0; --j) h = cosf(h) * x[j - 1] + h;
  y[threadIdx.x] = h;
}

#pragma adgen reverse in(x) out(y) size(x: 40, y: 4)
#pragma adgen check grid(1) block(4) let(n = 37)
__global__ void odd_counters(const float* x, float* y, int n) {
  float h = 0.1f * threadIdx.x;
  for (int j = 1; j < n; j <<= 1) h = sinf(h + x[j]);
  for (int low = 0, high = n; low < high; ++low, high -= 7) h = h * x[low] + x[high];
  for (unsigned char c = 253; c != 3; ++c) h = sinf(h + x[c % 40]);
  for (float t = 0.0f; t < 1.0f; t += 0.3f) h += t * x[0] * h;
  y[threadIdx.x] = h;
}

#pragma adgen reverse in(x) out(y) size(x: 16, y: 8)
#pragma adgen check grid(1) block(8) let(n = 6)
__global__ void counter_outlives_loop(const float* x, float* y, int n) {
  float h = 1.0f;
  int j = threadIdx.x;
  for (; j < n; j += 2) h = sinf(h * x[j]) + 0.5f;
  h *= x[j];
  for (j = 0; j < n; ++j) {
    if (j % 3 == threadIdx.x) ++j;
    h = h * x[j] + 1.0f;
  }
  y[threadIdx.x] = h * x[j];
}

#pragma adgen reverse in(x) out(y) size(x: n, y: 4)
#pragma adgen check grid(1) block(4) let(n = 9)
__global__ void delayed_values(const float* x, float* y, int n) {
  float previous = 0.0f, before = 1.0f, sum = 0.0f, weight = x[threadIdx.x];
  bool first = true;
  for (int j = 0; j < n; ++j) {
    sum += first ? x[j] * weight : x[j] * previous * before * weight;
    before = previous;
    previous = x[j];
    first = false;
    weight = 0.5f;
  }
  y[threadIdx.x] = sum * previous * weight;
}

#pragma adgen reverse in(x) out(y) size(x: 8, y: 4)
#pragma adgen check grid(1) block(4) let(n = 8)
__global__ void shrinking_limit(const float* x, float* y, int n) {
  float h = 0.3f;
  int k = 0;
  for (int j = 0; j < n; ++j) {
    if ((j + threadIdx.x) % 3 == 0) --n;
    h = sinf(h + x[n - 1] * x[k++]);
  }
  y[threadIdx.x] = h;
}

#pragma adgen reverse in(x) inout(z) size(x: 16, z: 8)
#pragma adgen check grid(1) block(4) let(n = 5)
__global__ void steps_before_body(const float* x, float* z, int n) {
  float* pair = z + 2 * threadIdx.x;
  int k = n;
  while (k--) pair[k % 2] = sinf(pair[0] * pair[1] + x[k]);
  pair[0] *= x[k + 1];
  for (k = n; k-- > 0;) {
    if (k == threadIdx.x) break;
    pair[k % 2] *= cosf(pair[1 - k % 2]);
  }
  pair[1] *= x[k + 1];
  k = 0;
  while (x[k + 1] > -0.9f && k < n) {
    k += 2;
    if (k == 4) continue;
    pair[k % 2] *= x[k] + pair[0];
  }
  pair[1] *= x[k + 1];
}

#pragma adgen reverse in(x) out(y) size(x: 4, y: 8)
#pragma adgen check grid(1) block(4) let(which = 3)
__global__ void picks_a_stored_element(const float* x, float* y, int which) {
  const int i = threadIdx.x;
  y[2 * i] = x[i] * x[i];
  y[2 * i + 1] = sinf(x[i]);
  y[2 * i] *= y[2 * i + which % 2];
}

#pragma adgen reverse in(x) out(y) size(x: 8, y: 8)
#pragma adgen check grid(1) block(8) let(n = 4)
__global__ void wraps_below_zero(const float* x, float* y, int n) {
  float a = x[threadIdx.x];
  for (size_t i = n - 1; i != (size_t)-1; --i) a = cosf(a) + x[i];
  y[threadIdx.x] = a;
}

#pragma adgen reverse in(x) out(y) size(x: 8, y: 8)
#pragma adgen check grid(1) block(8) let(head = 4294967294u, tail = 3)
__global__ void wraps_around_ring(const float* x, float* y, unsigned head, unsigned tail) {
  float a = x[threadIdx.x];
  for (unsigned i = head; i != tail; ++i) a = cosf(a) + x[i & 7];
  y[threadIdx.x] = a;
}

#pragma adgen reverse in(x) out(y) size(x: 32, y: 32, step: n)
#pragma adgen check grid(1) block(32) let(n = 4) fill(step: random(1, 4))
__global__ void step_only_where_it_runs(const float* x, float* y, const int* step, int n) {
  int t = threadIdx.x;
  float a = x[t];
  for (int j = t; j < n; j += step[t]) a = sinf(a) + x[j];
  y[t] = a;
}

#pragma adgen reverse in(x) out(y) size(x: 32, y: 32)
#pragma adgen check grid(1) block(32) let(z = 0)
__global__ void limit_behind_guard(const float* x, float* y, int z) {
  float a = x[threadIdx.x];
  for (int j = 0; z != 0 && j < 8 / z; j++) a = sinf(a);
  y[threadIdx.x] = a;
}

#pragma adgen reverse in(x) out(y) size(x: 64, y: 64)
#pragma adgen check grid(1) block(8) let(m = -1)
__global__ void negative_step(const float* x, float* y, int m) {
  int t = threadIdx.x;
  float s = 0;
  for (int i = t; (unsigned)i < 8u; i += m) s = s * x[i] + 1;
  y[t] = s;
}

#pragma adgen reverse in(x) out(y) size(x: 64, y: 64)
#pragma adgen check grid(1) block(8) let(n = 5)
__global__ void start_wraps(const float* x, float* y, int n) {
  int t = threadIdx.x;
  float s = 1;
  for (size_t j = (size_t)t - 1; j < (size_t)n; ++j) s = s * x[j + 1] + 1;
  y[t] = s * x[t];
}
