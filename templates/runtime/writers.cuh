// Threads may all store one value to one element. Its adjoint then goes to whichever comes first, which a reproducible
// gradient can't allow. So each leaves a mark, made of its block, the barriers that it has passed, and its rank.
using WriterMark = unsigned long long;
constexpr int kRankBits = 10, kBarrierBits = 20;

inline Memory writer_marks(long long end, long long first = 0) { return table<WriterMark>(end, first, 1); }

__device__ inline WriterMark mark_of(unsigned x, unsigned y, unsigned z, unsigned grid_x, unsigned grid_y) {
  const WriterMark block = (WriterMark{z} * grid_y + y) * grid_x + x + 1;
  return (block << (kBarrierBits + kRankBits)) | thread_rank();
}

__device__ inline void expect_one_writer(WriterMark* element, WriterMark thread, unsigned barriers, const char* array) {
  const WriterMark own = thread | ((barriers % (1u << kBarrierBits)) << kRankBits), other = atomicExch(element, own);
  const WriterMark difference = (own ^ other) >> kRankBits;
  const bool is_after_barrier = difference != 0 && (difference >> kBarrierBits) == 0;
  if (other != 0 && other != own && !is_after_barrier)
    stop("several threads store one element, so the gradient isn't reproducible; let only one store it: ", array);
}
