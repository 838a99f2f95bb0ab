// One core runs the whole block, so its shared memory needs no atomics.
template <class T>
void add_by_warp(T* element, T value) {
  *element += value;
}
