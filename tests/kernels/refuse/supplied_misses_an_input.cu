__device__ float blend(float a, float b) { return a * b; }

#pragma adgen adjoint of(blend) in(a)
__device__ void blend_adjoint(float a, float& d_a, float b, float d_result) { d_a += b * d_result; }

#pragma adgen reverse in(x) out(y)
__global__ void mix(const float* x, float* y) {
  y[0] = blend(x[0], 2);
  y[1] = blend(x[0], x[1]);  // expect-error: gives no derivative
}
