// The four shuffles, with widths, masks and warps that are not full.

constexpr unsigned kAllLanes = 0xffffffff;

#pragma adgen reverse in(x) out(y) size(x: 64, y: 64)
#pragma adgen check grid(1) block(8, 8)
__global__ void softmax_of_eight(const float* x, float* y) {
  int i = threadIdx.y * 8 + threadIdx.x;
  float weight = expf(x[i]), sum = weight;
  for (int bit = 4; bit > 0; bit /= 2) sum += __shfl_xor_sync(kAllLanes, sum, bit, 8);
  y[i] = weight / sum;
}

#pragma adgen reverse in(decay, x) out(y) size(decay: 32, x: 32, y: 32)
#pragma adgen check grid(1) block(32)
__global__ void linear_recurrence(const double* decay, const double* x, double* y) {
  int lane = threadIdx.x;
  double a = decay[lane], b = x[lane];
  for (int offset = 1; offset < 16; offset *= 2) {
    double left_a = __shfl_up_sync(kAllLanes, a, offset, 16), left_b = __shfl_up_sync(kAllLanes, b, offset, 16);
    if (lane % 16 >= offset) {
      b += a * left_b;
      a *= left_a;
    }
  }
  y[lane] = b;
}

#pragma adgen reverse in(x) out(y) size(x: 20, source: 20, y: 20)
#pragma adgen check grid(1) block(20) fill(source: random(0, 20))
__global__ void gather_in_partial_warp(const float* x, const int* source, float* y) {
  float value = x[threadIdx.x];
  y[threadIdx.x] = value * __shfl_sync(0xfffff, sinf(value), source[threadIdx.x]);
}

#pragma adgen reverse in(x) out(y) size(x: n, y: n)
#pragma adgen check grid(1) block(64) let(n = 45)
__global__ void ratio_under_mask(const float* x, float* y, int n) {
  int i = threadIdx.x;
  unsigned mask = __ballot_sync(kAllLanes, i < n);
  if (i < n) {
    float value = expf(x[i]);
    float left = __shfl_up_sync(mask, value, 1);
    y[i] = i % 32 > 0 ? value / left : value;
  }
}
