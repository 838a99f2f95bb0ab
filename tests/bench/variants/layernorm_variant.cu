// Layer normalisation of N tokens with C channels. One warp a token, with both moments taken in one pass.

constexpr int WARP = 32;

__device__ __forceinline__ float warp_all_sum(float value) {
#pragma unroll
  for (int mask = WARP / 2; mask >= 1; mask >>= 1) value += __shfl_xor_sync(0xffffffffu, value, mask);
  return value;
}

// bench: grid(16384) block(32, 4) let(N = 65536, C = 1024) fill(inp: random(-1, 3))
#pragma adgen reverse in(inp, gamma, beta) out(out) size(inp: N * C, gamma: C, beta: C, out: N * C)
#pragma adgen check grid(2) block(32, 2) let(N = 3, C = 45) fill(inp: random(-1, 3))
__global__ void layernorm_variant(float* __restrict__ out, const float* __restrict__ inp,
                                  const float* __restrict__ gamma, const float* __restrict__ beta, int N, int C) {
  const int token = blockIdx.x * blockDim.y + threadIdx.y;
  if (token >= N) return;
  const int base = token * C;

  float s1 = 0.0f, s2 = 0.0f;
  for (int i = threadIdx.x; i < C; i += WARP) {
    const float v = inp[base + i];
    s1 += v;
    s2 += v * v;
  }
  const float mu = warp_all_sum(s1) / C;
  const float variance = warp_all_sum(s2) / C - mu * mu;
  const float inv_std = 1.0f / sqrtf(variance + 1e-5f);

  for (int i = threadIdx.x; i < C; i += WARP) {
    const float normalized = inv_std * (inp[base + i] - mu);
    out[base + i] = gamma[i] * normalized + beta[i];
  }
}
