// Loads and stores with cache hints, some of which Clang's own headers lack.

#pragma adgen reverse in(x, v) out(y, w) size(x: 32, v: 32, y: 128, w: 32)
#pragma adgen check grid(1) block(32)
__global__ void hinted(const float* x, const float2* v, float* y, float2* w) {
  int i = threadIdx.x;
  float2 pair = __ldcs(v + i);
  __stcs(y + i, __ldca(x + i) * pair.x);
  __stcg(y + 32 + i, sinf(__ldlu(x + i)));
  __stwb(y + 64 + i, __ldg(x + i) * pair.y);
  __stwt(y + 96 + i, __ldcg(x + i) * __ldcv(x + i));
  __stcs(w + i, make_float2(pair.x * pair.y, 2 * pair.x));
}
