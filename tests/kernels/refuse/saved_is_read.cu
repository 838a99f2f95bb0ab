// After the forward launch a saved array no longer holds the old values that this kernel reads.

#pragma adgen reverse in(x) out(y) saved(peak)
__global__ void track_peak(const float* x, float* peak, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = x[i] * peak[i];  // expect-error: saved
  peak[i] = 1.0f;
}
