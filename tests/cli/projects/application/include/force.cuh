// A fragment, which compiles only after its includer's declarations.
template <class T>
__device__ T softened(T distance) {
  return distance * distance + softening;
}

#pragma adgen reverse in(bodies) out(energy) size(bodies: n, energy: n)
#pragma adgen check grid(1) block(8) let(n = 7, softening = 0.5f)
__global__ void potential(const Body* bodies, float* energy, std::int32_t n) {
  const int i = threadIdx.x;
  if (i < n) energy[i] = bodies[i].weight() / softened(bodies[i].position);
}
