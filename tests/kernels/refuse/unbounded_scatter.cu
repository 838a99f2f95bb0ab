// Nothing bounds the stores that would have to be undone, or the elements that they reach.

#pragma adgen reverse in(x) inout(z) size(z: 64)
__global__ void follow_links(const float* x, const int* next, float* z) {
  for (int node = threadIdx.x; node >= 0; node = next[node])  // expect-error: only the device knows
    z[node] = sinf(z[node] * z[next[node] + 1]) * x[node];
}
