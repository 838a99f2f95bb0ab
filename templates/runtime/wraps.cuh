// The adjoint relies on coordinates' wrapping around to within their period. A thread looks at the outcome as it ends,
// since a branch at each test would keep its loads apart.
struct WrapTests {
  bool has_failed = false;

  __device__ ~WrapTests() {
    if (has_failed)
      stop("the kernel stores at an index that wraps to outside its period; fix it, or use --no-fast-paths");
  }
};

template <class T>
__device__ T wrapped(T coordinate, long long period, WrapTests& tests) {
  tests.has_failed |= static_cast<std::make_unsigned_t<T>>(coordinate) >= static_cast<std::make_unsigned_t<T>>(period);
  return coordinate;
}
