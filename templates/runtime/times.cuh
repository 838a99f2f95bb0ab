// The product, or zero if either factor is, even if the other is infinite or NaN.
template <class T>
__host__ __device__ T times(T a, T b) {
  return a == 0 || b == 0 ? 0 : a * b;
}
