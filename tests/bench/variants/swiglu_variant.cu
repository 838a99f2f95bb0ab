// SwiGLU on the output of a fused projection: a token's row holds its gates, then its values. One block a token.

__device__ __forceinline__ float sigmoid(float v) { return 1.0f / (1.0f + __expf(-v)); }

// bench: grid(16384) block(512) let(tokens = 16384, hidden = 4096) fill(fused: random(-4, 4))
#pragma adgen reverse in(fused) out(out) size(fused: tokens * 2 * hidden, out: tokens * hidden)
#pragma adgen check grid(3) block(32) let(tokens = 3, hidden = 45) fill(fused: random(-4, 4))
__global__ void swiglu_variant(float* __restrict__ out, const float* __restrict__ fused, int tokens, int hidden) {
  const long long token = blockIdx.x;
  const float* gates = fused + token * 2 * hidden;
  const float* values = gates + hidden;
  for (int h = threadIdx.x; h < hidden; h += blockDim.x) {
    const float g = gates[h];
    out[token * hidden + h] = values[h] * g * sigmoid(g);
  }
}
