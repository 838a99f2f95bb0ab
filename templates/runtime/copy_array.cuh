template <class T>
__device__ void copy_array(T& to, const T& from) {
  to = from;
}

template <class T, size_t kLength>
__device__ void copy_array(T (&to)[kLength], const T (&from)[kLength]) {
  for (size_t i = 0; i < kLength; ++i) copy_array(to[i], from[i]);
}
