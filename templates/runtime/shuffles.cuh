// A shuffle reads another lane, so its adjoint adds into that lane.

// For any pattern: the sum of the adjoints of the lanes whose source is this one.
template <class T>
__device__ __noinline__ T sum_into_lanes(unsigned mask, T adjoint, int source) {
  T sum = 0;
  for (unsigned left = mask & warp_lanes(); left != 0; left &= left - 1) {
    const int reader = __ffs(static_cast<int>(left)) - 1;
    const T term = __shfl_sync(mask, adjoint, reader);
    if (__shfl_sync(mask, source, reader) == lane()) sum += term;
  }
  return sum;
}

// The rest need every lane to pass the same operand and width.
__device__ inline bool is_whole_warp(unsigned mask) { return (mask & warp_lanes()) == 0xffffffffu; }

template <class T>
__device__ T shfl_grad(unsigned mask, T adjoint, int source, int width) {
  if (!is_whole_warp(mask)) return sum_into_lanes(mask, adjoint, __shfl_sync(mask, lane(), source, width));
  for (int distance = width / 2; distance > 0; distance /= 2) adjoint += __shfl_xor_sync(mask, adjoint, distance);
  return ((lane() ^ source) & (width - 1)) == 0 ? adjoint : T(0);
}

// A lane with none that far below it has read itself.
template <class T>
__device__ T shfl_up_grad(unsigned mask, T adjoint, unsigned distance, int width) {
  if (!is_whole_warp(mask)) return sum_into_lanes(mask, adjoint, __shfl_up_sync(mask, lane(), distance, width));
  const int place = lane() & (width - 1), reach = static_cast<int>(distance % 32);
  const T above = __shfl_down_sync(mask, adjoint, distance, width);
  return (place + reach < width ? above : T(0)) + (place < reach ? adjoint : T(0));
}

template <class T>
__device__ T shfl_down_grad(unsigned mask, T adjoint, unsigned distance, int width) {
  if (!is_whole_warp(mask)) return sum_into_lanes(mask, adjoint, __shfl_down_sync(mask, lane(), distance, width));
  const int place = lane() & (width - 1), reach = static_cast<int>(distance % 32);
  const T below = __shfl_up_sync(mask, adjoint, distance, width);
  return (place >= reach ? below : T(0)) + (place + reach >= width ? adjoint : T(0));
}

template <class T>
__device__ T shfl_xor_grad(unsigned mask, T adjoint, int flipped, int width) {
  if (is_whole_warp(mask) && (flipped & 31) < width) return __shfl_xor_sync(mask, adjoint, flipped);
  return sum_into_lanes(mask, adjoint, __shfl_xor_sync(mask, lane(), flipped, width));
}

// The usual reduction, which leaves the sum of 2 * farthest lanes in the first of them.
template <class T>
__device__ T sum_down(unsigned mask, T value, int farthest, int width) {
  for (int distance = farthest; distance > 0; distance /= 2) value += __shfl_down_sync(mask, value, distance, width);
  return value;
}

// A broadcast, unless the partial sums in the other lanes were used too.
template <class T>
__device__ T sum_down_grad(unsigned mask, T adjoint, int farthest, int width) {
  const int place = lane() & (width - 1);
  if (is_whole_warp(mask) && farthest < width && __all_sync(mask, place == 0 || adjoint == 0)) {
    const T first = __shfl_sync(mask, adjoint, 0, width);
    return place < 2 * farthest ? first : T(0);
  }
#pragma unroll 1
  for (int distance = 1; distance <= farthest; distance *= 2) adjoint += shfl_down_grad(mask, adjoint, distance, width);
  return adjoint;
}

// The butterfly reduction, which leaves the sum in every lane. Across a whole warp it is its own adjoint.
template <class T>
__device__ T sum_across(unsigned mask, T value, int farthest, int width) {
  for (int distance = farthest; distance > 0; distance /= 2) value += __shfl_xor_sync(mask, value, distance, width);
  return value;
}

template <class T>
__device__ T sum_across_grad(unsigned mask, T adjoint, int farthest, int width) {
  if (is_whole_warp(mask) && farthest < width) return sum_across(mask, adjoint, farthest, width);
#pragma unroll 1
  for (int distance = 1; distance <= farthest; distance *= 2) adjoint += shfl_xor_grad(mask, adjoint, distance, width);
  return adjoint;
}
