// Volume-rendering weights from the optical depth so far: a sample's weight is the drop in transmittance across it.
// density, delta (the step lengths) and weights are [samples][rays]. Threads stride over the rays.

__device__ inline float transmittance(float optical_depth) { return __expf(-optical_depth); }

// bench: grid(2112) block(128) let(rays = 524288, samples = 128) fill(density: random(0, 2), delta: random(0, 0.06f))
#pragma adgen reverse in(density) out(weights) \
    size(density: samples * rays, delta: samples * rays, weights: samples * rays)
#pragma adgen check grid(1) block(32) let(rays = 37, samples = 9) fill(density: random(0, 2), delta: random(0, 0.3f))
__global__ void composite_variant(unsigned rays, unsigned samples, const float* __restrict__ density,
                                  const float* __restrict__ delta, float* __restrict__ weights) {
  for (unsigned r = blockIdx.x * blockDim.x + threadIdx.x; r < rays; r += blockDim.x * gridDim.x) {
    float depth = 0.0f;
    float before = 1.0f;
    size_t at = r;
    for (unsigned s = 0; s < samples; s++, at += rays) {
      depth += density[at] * delta[at];
      const float after = transmittance(depth);
      weights[at] = before - after;
      before = after;
    }
  }
}
