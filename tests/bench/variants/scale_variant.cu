// x <- alpha x in double precision, as BLAS's dscal, over a grid-stride loop with 64-bit indices.

// bench: grid(4224) block(512) let(count = 67108864, alpha = 1.25)
#pragma adgen reverse in(alpha) inout(x) size(x: count)
#pragma adgen check grid(2) block(32) let(count = 149, alpha = 1.7)
__global__ void scale_variant(size_t count, double alpha, double* __restrict__ x) {
  const size_t stride = static_cast<size_t>(gridDim.x) * blockDim.x;
  size_t k = static_cast<size_t>(blockDim.x) * blockIdx.x + threadIdx.x;
  while (k < count) {
    x[k] = alpha * x[k];
    k += stride;
  }
}
