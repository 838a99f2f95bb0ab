// Reading `top` would spare the first loop. But the second looks for a score that equals it, however that is spelled.
__device__ bool are_same(float a, float b) { return a == b; }

#pragma adgen reverse in(x) out(y) saved(top) size(x: n * k, y: n, top: n) instantiate(<0>, <1>, <2>)
template <int Spelling>
__global__ void best_score(const float* x, float* y, float* top, int n, int k) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float best = -1e9f, total = 0;
#pragma adgen inactive
  for (int j = 0; j < k; ++j) best = fmaxf(best, 0.5f * x[i * k + j]);
  top[i] = best;
  for (int j = 0; j < k; ++j) {
    float score = 0.5f * x[i * k + j];
    if (Spelling == 0 ? score == best : Spelling == 1 ? score - best == 0 : are_same(score, best)) total += score;
  }
  y[i] = total;
}
