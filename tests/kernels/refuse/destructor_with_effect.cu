// The destructor changes the result. Ignoring it would drop a factor from the gradient.

struct ScaleOnExit {
  float* target;
  float factor;
  __device__ ~ScaleOnExit() { *target *= factor; }
};

#pragma adgen reverse in(x) out(y)
__global__ void scale_late(const float* x, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  ScaleOnExit guard{&y[i], x[0]};  // expect-error: ScaleOnExit
  y[i] = x[i];
}
