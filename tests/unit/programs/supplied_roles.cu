// Each adjoint is right for its roles, and each call breaks them.
__device__ void neighbours(const float* from, float* to) {
  for (int k = 0; k < 3; ++k) to[k] = from[(k + 1) % 3];
}

#pragma adgen adjoint of(neighbours) in(from) out(to) size(to : 3)
__device__ void neighbours_adjoint(const float* from, float* d_from, float* to, const float* d_to) {
  for (int k = 0; k < 3; ++k) d_from[(k + 1) % 3] += d_to[k];
}

#pragma adgen reverse in(x) out(y) size(x : 3, y : 1)
#pragma adgen check grid(1) block(1)
__global__ void in_place(const float* x, float* y) {
  float v[3] = {x[0], x[1], x[2]};
  neighbours(v, v);
  y[0] = v[0] + v[1] + v[2];
}

__device__ void add_square(float v, bool isFirst, float& sum) {
  if (isFirst) sum = 0;
  sum += v * v;
}

#pragma adgen adjoint of(add_square) in(v) out(sum)
__device__ void add_square_adjoint(float v, float& d_v, bool isFirst, float& sum, const float& d_sum) {
  d_v += 2 * v * d_sum;
}

#pragma adgen reverse in(x) out(y) size(x : 3, y : 1)
#pragma adgen check grid(1) block(1)
__global__ void squares(const float* x, float* y) {
  float sum = 0;
  for (int k = 0; k < 3; ++k) add_square(x[k], k == 0, sum);
  y[0] = sum;
}
