// A read that may come before or after another thread's store.
template <class T>
__device__ T glimpse(const T* address) {
  return *static_cast<const volatile T*>(address);
}
