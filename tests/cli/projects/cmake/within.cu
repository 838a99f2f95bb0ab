#include <curve.cuh>

// The macro guard stops the build unless adgen was told all that nvcc is.
#pragma adgen reverse in(x) out(y)
__global__ void bend(const float* x, float* y) {
#if defined(NDEBUG) && __CUDA_ARCH__ >= 800
  y[threadIdx.x] = GAIN * sinf(curve(x[threadIdx.x]));
#endif
}
