struct Shape {
  __device__ virtual float area(float side) const { return side * side; }
};

#pragma adgen reverse in(x) out(y)
__global__ void measure(const float* x, float* y, const Shape* shape) {
  y[threadIdx.x] = shape->area(x[threadIdx.x]);  // expect-error: virtual
}
