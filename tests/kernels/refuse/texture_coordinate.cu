#pragma adgen reverse in(x) out(y)
__global__ void sample(const float* x, float* y, cudaTextureObject_t image) {
  float constant = tex2D<float4>(image, threadIdx.x, 0.5f).y;
  y[threadIdx.x] = constant * tex1D<float>(image, x[threadIdx.x]);  // expect-error: tex1D
}
