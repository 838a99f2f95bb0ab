// Neighbouring elements that one instruction moves.
template <class T, int kCount>
struct alignas(sizeof(T) * kCount) Pack {
  T at[kCount];
};

// Whether every pack starts on a boundary, given the first one's offset and the distances between rows of them.
template <int kCount, class T, class... Distances>
bool is_aligned(const T* start, long long offset, Distances... distances) {
  const uintptr_t first = reinterpret_cast<uintptr_t>(start) + static_cast<uintptr_t>(offset) * sizeof(T);
  return !start || (first % sizeof(Pack<T, kCount>) == 0 && ((distances % kCount == 0) && ...));
}

template <class T, int kCount>
__device__ void load_pack(T (&values)[kCount], const T* from) {
  const Pack<T, kCount> pack = *reinterpret_cast<const Pack<T, kCount>*>(from);
#pragma unroll
  for (int i = 0; i < kCount; ++i) values[i] = pack.at[i];
}

template <class T, int kCount>
__device__ void store_pack(T* to, const T (&values)[kCount]) {
  Pack<T, kCount> pack;
#pragma unroll
  for (int i = 0; i < kCount; ++i) pack.at[i] = values[i];
  *reinterpret_cast<Pack<T, kCount>*>(to) = pack;
}

template <class Total, class T, int kCount>
__device__ void atomic_add_pack(Total* to, const T (&values)[kCount]) {
#if defined(__NVCC__) && __CUDA_ARCH__ >= 900
  if constexpr (std::is_same_v<Total, float> && kCount == 4) {
    atomicAdd(reinterpret_cast<float4*>(to), make_float4(values[0], values[1], values[2], values[3]));
  } else if constexpr (std::is_same_v<Total, float> && kCount == 2) {
    atomicAdd(reinterpret_cast<float2*>(to), make_float2(values[0], values[1]));
  } else
#endif
  {
#pragma unroll
    for (int i = 0; i < kCount; ++i) atomicAdd(to + i, values[i]);
  }
}

// Adds to neighbouring elements, wherever they start.
template <class... Terms>
__device__ void atomic_add_vector(float* first, Terms... terms) {
  const float values[] = {terms...};
  if (reinterpret_cast<uintptr_t>(first) % sizeof values == 0) return atomic_add_pack(first, values);
  (atomicAdd(first++, terms), ...);
}
