// All threads add to d_w, so lanes with zero seeds must still go along with a neighbour that has one.
#pragma adgen reverse in(x, w) out(total, squares) size(x: n, w: k, total: n, squares: n) optional(squares)
__global__ void waves(const float* x, const float* w, float* total, float* squares, int n, int k) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float sum = 0;
  for (int j = 0; j < k; ++j) sum += sinf(x[i] * w[j]);
  total[i] = sum;
  squares[i] = sum * sum;
}
