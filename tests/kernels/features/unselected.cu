// A value that is computed but not selected contributes exactly 0, even if it is infinite or NaN.

__device__ float pick(bool first, float a, float b) { return first ? a : b; }

#pragma adgen reverse in(x) out(y) size(x: 8, y: 8)
#pragma adgen check grid(1) block(8) fill(x: index() % 2 ? random(0.5, 1) : random(-1, -0.5))
__global__ void by_helper_and_maximum(const float* x, float* y) {
  float v = x[threadIdx.x];
  y[threadIdx.x] = pick(v > 0.0f, sqrtf(v) * v, v) + fmaxf(logf(v) * v, -2.0f) + fminf(1.0f, v * v * expf(-300.0f * v));
}

#pragma adgen reverse in(x) out(y) size(x: 8, y: 8)
#pragma adgen check grid(1) block(8) fill(x: index() % 2 ? random(0.5, 1) : random(-1, -0.5))
__global__ void store_overwritten(const float* x, float* y) {
  int i = threadIdx.x;
  y[i] = x[i] * sqrtf(x[i]);
  if (x[i] < 0.0f) y[i] = x[i];
}

#pragma adgen reverse in(x) out(y) size(x: 8, y: 8 * n)
#pragma adgen check grid(1) block(8) let(n = 2) fill(x: index() % 2 ? random(0.5, 1) : random(-1, -0.5))
__global__ void row_overwritten(const float* x, float* y, int n) {
  int i = threadIdx.x;
  for (int j = 0; j < n; ++j) y[i * n + j] = x[j] * sqrtf(x[i]);
  if (x[i] < 0.0f)
    for (int j = 0; j < n; ++j) y[i * n + j] = 0.0f;
}

#pragma adgen reverse in(x) out(y) size(x: 8, y: 8)
#pragma adgen check grid(1) block(8) fill(x: index() % 2 ? random(0.5, 1) : random(-1, -0.5))
__global__ void element_not_read(const float* x, float* y) {
  float v = x[threadIdx.x];
  float candidates[2] = {v * logf(-v), v * logf(v)};
  y[threadIdx.x] = candidates[v > 0.0f];
}

#pragma adgen reverse in(x) out(y) size(x: 8, y: 4)
#pragma adgen check grid(1) block(4) fill(x: index() % 2 ? random(0.5, 1) : random(-1, -0.5))
__global__ void nearest_root(const float* x, float* y) {
  float best = INFINITY;
  for (int j = 0; j < 4; ++j) {
    float root = x[7] * sqrtf(x[threadIdx.x + j]);
    if (root < best) best = root;
  }
  y[threadIdx.x] = best;
}

#pragma adgen reverse in(x) out(y) size(x: 8, y: 8)
#pragma adgen check grid(1) block(8)
__global__ void empty_mean(const float* x, float* y) {
  float sum = 0.0f, weight = 0.0f;
  for (int j = 0; j < threadIdx.x; ++j) sum += x[j], weight += 1.0f + x[j] * x[j];
  float mean = sum / weight * x[0], scale = 1.0f / threadIdx.x;
  float scaled = scale * x[1];
  if (threadIdx.x == 0) mean = scaled = 0.0f;
  y[threadIdx.x] = mean + scaled;
}

#pragma adgen reverse in(x, scale) out(y) size(x: 4, y: 4)
#pragma adgen check grid(1) block(4) let(scale = 1.5f)
__global__ void masked_softmax(const float* x, float scale, float* y) {
  float sum = 0.0f;
  for (int j = 0; j < 4; ++j) sum += expf(j <= threadIdx.x ? scale * x[j] : -INFINITY);
  y[threadIdx.x] = logf(sum);
}

#pragma adgen reverse in(x) out(y) size(x: 8, y: 8)
#pragma adgen check grid(1) block(8) fill(x: index() % 2 ? random(0.5, 1) : random(-1, -0.5))
__global__ void earlier_trip_discarded(const float* x, float* y) {
  float v = x[threadIdx.x], last = 0.0f;
  for (int j = 0; j < 2; ++j) last = v * sqrtf(j ? v * v : v);
  y[threadIdx.x] = last + 1.0f / (1.0f + expf(-200.0f * v));
}

#pragma adgen reverse in(x) out(y) size(x: 64, y: 64)
#pragma adgen check grid(1) block(8)
__global__ void overflow_in_a_local(const float* x, float* y) {
  int t = threadIdx.x;
  float e = expf(200 + x[t]);
  y[t] = x[t] + 1 / (1 + x[t + 8] * e);
}

#pragma adgen reverse in(x) out(y) size(x: 64, y: 64)
#pragma adgen check grid(1) block(8)
__global__ void masked_score(const float* x, float* y) {
  int t = threadIdx.x;
  float s = t & 1 ? -INFINITY : x[t];
  y[t] = x[t] + expf(s * (2 + x[t + 8]));
}
