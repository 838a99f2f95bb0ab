// Stores floats and reads their bits as integers, which would lose the derivative.

#pragma adgen reverse in(x) out(y)
__global__ void mirror_bits(const float* x, float* y) {
  extern __shared__ float values[];
  values[threadIdx.x] = x[threadIdx.x];  // expect-error: other types
  __syncthreads();
  int bits = reinterpret_cast<int*>(values)[blockDim.x - 1 - threadIdx.x];
  y[threadIdx.x] = __int_as_float(bits);
}
