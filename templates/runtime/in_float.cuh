// Arrays of __half or __nv_bfloat16 that the adjoint keeps in float, so that they are rounded once, at the end. The
// copy has a float for every two bytes, and those that stand for other members are never changed.

// The second and the last keep what the copy started as, behind it.
enum class FloatStep { kWiden, kWidenTwice, kAddBack, kStoreBack };

template <class Narrow, FloatStep kStep>
__global__ void convert_floats(Narrow* data, float* copy, size_t count) {
  using Convert = Conversions<Narrow>;
  for (size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x; i < count; i += size_t{gridDim.x} * blockDim.x) {
    if constexpr (kStep == FloatStep::kWiden) {
      copy[i] = Convert::widen(data[i]);
    } else if constexpr (kStep == FloatStep::kWidenTwice) {
      copy[count + i] = copy[i] = Convert::widen(data[i]);
    } else if constexpr (kStep == FloatStep::kAddBack) {
      if (copy[i] != 0) data[i] = Convert::narrow(Convert::widen(data[i]) + copy[i]);
    } else if (__float_as_uint(copy[i]) != __float_as_uint(copy[count + i])) {
      data[i] = Convert::narrow(copy[i]);
    }
  }
}

template <class Narrow, FloatStep kStep>
cudaError_t launch_conversion(const Memory& memory, cudaStream_t stream) {
  constexpr size_t kThreads = 256, kMostBlocks = 1 << 16;
  size_t count =
      memory.bytes / sizeof(float) / (kStep == FloatStep::kWidenTwice || kStep == FloatStep::kStoreBack ? 2 : 1);
  const size_t blocks = count / kThreads < kMostBlocks ? count / kThreads + 1 : kMostBlocks;
  void *data = const_cast<void*>(memory.source), *copy = memory.address;
  void* arguments[] = {&data, &copy, &count};
  return cudaLaunchKernel(reinterpret_cast<const void*>(convert_floats<Narrow, kStep>),
                          dim3(static_cast<unsigned>(blocks)), dim3(kThreads), arguments, 0, stream);
}

template <class Narrow, class T>
Memory copy_of_in_float(const T* source, long long count) {
  Memory memory{bytes_for(count, 2 * sizeof(T)), Memory::kOnce, source ? Memory::kAnything : Memory::kZeros, source};
  if (source) memory.before = launch_conversion<Narrow, FloatStep::kWiden>;
  return memory;
}

template <class Narrow, class T>
Memory update_in_float(T* adjoint, long long count) {
  Memory memory{bytes_for(count, 4 * sizeof(T)), Memory::kOnce, adjoint ? Memory::kAnything : Memory::kZeros, adjoint};
  if (adjoint) memory.before = launch_conversion<Narrow, FloatStep::kWidenTwice>;
  if (adjoint) memory.after = launch_conversion<Narrow, FloatStep::kStoreBack>;
  return memory;
}

template <class Narrow, class T>
Memory sums_in_float(T* adjoint, long long count) {
  Memory memory{bytes_for(count, 2 * sizeof(T)), Memory::kOnce, Memory::kZeros, adjoint};
  if (adjoint) memory.after = launch_conversion<Narrow, FloatStep::kAddBack>;
  return memory;
}
