// An atomicAdd through a pointer that may also point to the thread's own memory, where atomics are invalid.
template <class T>
__device__ void add_anywhere(T* element, T value) {
  if (__isLocal(element))
    *element += value;
  else
    atomicAdd(element, value);
}
