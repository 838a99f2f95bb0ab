// Adds the sum of `value` over the block to *total. Every thread of the block must call it.
template <class Total, class T>
__device__ void add_block_sum(Total* total, T value) {
  __shared__ T warp_sums[32];
  const unsigned lane = thread_rank() % 32, warp = thread_rank() / 32;
  const unsigned lanes = block_threads() - 32 * warp < 32 ? block_threads() - 32 * warp : 32;
  for (unsigned offset = 16; offset > 0; offset /= 2) {
    const bool has_partner = lane + offset < lanes;
    const T other =
        __shfl_sync(0xffffffffu >> (32 - lanes), value, static_cast<int>(has_partner ? lane + offset : lane));
    if (has_partner) value += other;
  }
  if (lane == 0) warp_sums[warp] = value;
  __syncthreads();
  if (thread_rank() == 0) {
    for (unsigned next = 1; 32 * next < block_threads(); ++next) value += warp_sums[next];
    if (value != 0) atomicAdd(total, value);  // if no thread used the element, it may not exist
  }
  __syncthreads();  // the next call reuses warp_sums
}
