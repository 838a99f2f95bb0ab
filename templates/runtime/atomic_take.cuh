// Returns an adjoint and leaves zero in its place.
__device__ inline float atomic_take(float* adjoint) { return atomicExch(adjoint, 0.0f); }
__device__ inline double atomic_take(double* adjoint) {
  return __longlong_as_double(static_cast<long long>(atomicExch(reinterpret_cast<unsigned long long*>(adjoint), 0ULL)));
}
