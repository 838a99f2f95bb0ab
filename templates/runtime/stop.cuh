// For a fault that shows only on the device. The stream's next synchronisation fails, so no gradient passes for right.
__device__ inline void stop(const char* why, const char* name = "") {
  printf("adgen: %s%s\n", why, name);
  __trap();
}

__device__ inline bool is_poison(float element) { return __float_as_int(element) == -1; }
__device__ inline bool is_poison(double element) { return __double_as_longlong(element) == -1; }

// An element of an `out` array's working copy, which the kernel must have stored by now.
template <class T>
__device__ T stored_or_stop(T element, const char* array) {
  if (is_poison(element)) stop("the kernel reads the old contents of an 'out' array; declare it inout: ", array);
  return element;
}

// An index into carved shared memory, whose bytes must have been stored last as this type, if at all.
template <class... Records>
__device__ long long stored_as(long long index, int type, Records... records) {
  if (((records != 0 && records != type) || ...))
    stop("the kernel reads shared memory as another type than it stored there; give each type an array of its own");
  return index;
}
