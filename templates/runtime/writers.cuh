// Threads may all store one value to one element. Its adjoint then goes to whichever comes first, which a reproducible
// gradient can't allow. So each leaves a mark, made of its block, the barriers that it has passed, and its rank.
using WriterMark = unsigned long long;

__device__ inline WriterMark mark_of(unsigned x, unsigned y, unsigned z, unsigned grid_x, unsigned grid_y) {
  return ((WriterMark{z} * grid_y + y) * grid_x + x + 1) << 30 | thread_rank();
}

__device__ inline void expect_one_writer(WriterMark* element, WriterMark thread, unsigned barriers, const char* array) {
  const WriterMark own = thread | barriers % (1u << 20) << 10, other = atomicExch(element, own);
  const bool is_ordered = other >> 30 == own >> 30 && other >> 10 != own >> 10;
  if (other != 0 && other != own && !is_ordered)
    stop("several threads store one element, so the gradient isn't reproducible; let only one store it: ", array);
}
