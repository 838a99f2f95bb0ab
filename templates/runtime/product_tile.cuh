// A matrix, or a batch of them, with any strides.
template <class T>
struct Matrix {
  T* data;
  long long row_stride, column_stride, batch_strides[2];

  __host__ __device__ Matrix transposed() const {
    return {data, column_stride, row_stride, {batch_strides[0], batch_strides[1]}};
  }
  __device__ Matrix in_batch(int inner, int outer) const {
    return {data + inner * batch_strides[0] + outer * batch_strides[1], row_stride, column_stride, {}};
  }
  __device__ T& operator()(long long row, long long column) const {
    return data[row * row_stride + column * column_stride];
  }
};

// result(i, j) += the sum over k of left(i, k) * right(j, k). A block takes one tile and one slice of the depth.
template <class T, class Total>
struct Multiplication {
  Matrix<Total> result;
  Matrix<const T> left, right;
  int rows, columns, depth, inner_batches, slice;
  bool left_is_seeds;  // a seed of zero adds nothing, even times an infinity
  unsigned blocks;
};

template <class T>
struct Tiling {
  static constexpr int kPack = 16 / sizeof(T);  // elements in one access
  static constexpr int kSide = 32 * kPack, kDepth = 8, kThreads = 256;
  struct alignas(16) Pack {
    T at[kPack];
  };
  using Panel = Pack[kDepth][32 + 1];  // padded against bank conflicts
};

// Moves a tile's rows of one operand into shared memory, a panel at a time. Each thread has one pack, which lies along
// whichever axis is contiguous.
template <class T>
class PanelLoader {
  using Tile = Tiling<T>;

 public:
  __device__ PanelLoader(const Matrix<const T>& matrix, int first_row, int rows, int first_k)
      : along_k_(matrix.column_stride == 1) {
    const int thread = static_cast<int>(threadIdx.x), packs = Tile::kDepth / Tile::kPack;
    row_ = along_k_ ? thread / packs : thread % 32 * Tile::kPack;
    k_ = along_k_ ? thread % packs * Tile::kPack : thread / 32;
    rows_left_ = rows - first_row - row_;
    next_ = &matrix(first_row + row_, first_k + k_);
    gap_ = along_k_ ? 1 : matrix.row_stride;
    step_ = Tile::kDepth * matrix.column_stride;
    is_wide_ = gap_ == 1 && reinterpret_cast<uintptr_t>(next_) % 16 == 0 && rows_left_ >= (along_k_ ? 1 : Tile::kPack);
  }

  __device__ void fetch(int depth_left) {
    if (is_wide_ && depth_left >= Tile::kDepth) {
      held_ = *reinterpret_cast<const typename Tile::Pack*>(next_);
    } else {
      const int count = along_k_ ? (rows_left_ > 0 ? depth_left - k_ : 0) : (depth_left > k_ ? rows_left_ : 0);
#pragma unroll
      for (int i = 0; i < Tile::kPack; ++i) held_.at[i] = i < count ? next_[i * gap_] : T(0);
    }
    next_ += step_;
  }

  __device__ void store(typename Tile::Panel& panel) const {
    if (along_k_) {
#pragma unroll
      for (int i = 0; i < Tile::kPack; ++i) panel[k_ + i][row_ / Tile::kPack].at[row_ % Tile::kPack] = held_.at[i];
    } else {
      panel[k_][row_ / Tile::kPack] = held_;
    }
  }

 private:
  bool along_k_, is_wide_;
  int row_, k_, rows_left_;
  const T* next_;
  long long gap_, step_;
  typename Tile::Pack held_;
};

// One element again, without the terms whose seed is zero.
template <class T>
__device__ __noinline__ T sum_seeded_terms(const T* seeds, long long seed_stride, const T* values, long long stride,
                                           int count) {
  T sum = 0;
  for (int k = 0; k < count; ++k)
    if (seeds[k * seed_stride] != 0) sum += seeds[k * seed_stride] * values[k * stride];
  return sum;
}

// Does two multiplications in one launch. A thread keeps two packs by two of the tile in registers, and fetches the
// next panels while it works on these.
template <class T, class Total>
__global__ void __launch_bounds__(256, 2) multiply(Multiplication<T, Total> first, Multiplication<T, Total> second) {
  using Tile = Tiling<T>;
  constexpr int kPack = Tile::kPack, kSide = Tile::kSide;
  __shared__ typename Tile::Panel left_panels[2], right_panels[2];

  const Multiplication<T, Total> job = blockIdx.x < first.blocks ? first : second;
  int rank = static_cast<int>(blockIdx.x < first.blocks ? blockIdx.x : blockIdx.x - first.blocks);
  const auto take = [&rank](int count, int each) {
    const int parts = (count + each - 1) / each, start = rank % parts * each;
    rank /= parts;
    return start;
  };
  const int first_column = take(job.columns, kSide), first_row = take(job.rows, kSide);
  const int first_k = take(job.depth, job.slice), inner_batch = take(job.inner_batches, 1);
  const int depth = job.depth - first_k < job.slice ? job.depth - first_k : job.slice;
  const Matrix<const T> left = job.left.in_batch(inner_batch, rank), right = job.right.in_batch(inner_batch, rank);

  // A warp covers 4 packs by 8, so that its reads of the panels are mostly broadcasts.
  const int warp = static_cast<int>(threadIdx.x) / 32, in_warp = static_cast<int>(threadIdx.x) % 32;
  const int down = warp / 2 * 4 + in_warp / 8, across = warp % 2 * 8 + in_warp % 8;
  PanelLoader<T> left_loader(left, first_row, job.rows, first_k),
      right_loader(right, first_column, job.columns, first_k);
  left_loader.fetch(depth);
  right_loader.fetch(depth);
  T sums[2 * kPack][2 * kPack] = {};
  for (int depth_left = depth, now = 0; depth_left > 0; now ^= 1) {
    left_loader.store(left_panels[now]);
    right_loader.store(right_panels[now]);
    __syncthreads();
    depth_left -= Tile::kDepth;
    left_loader.fetch(depth_left);
    right_loader.fetch(depth_left);
#pragma unroll
    for (int k = 0; k < Tile::kDepth; ++k) {
      const typename Tile::Pack a[2] = {left_panels[now][k][down], left_panels[now][k][16 + down]};
      const typename Tile::Pack b[2] = {right_panels[now][k][across], right_panels[now][k][16 + across]};
#pragma unroll
      for (int i = 0; i < 2 * kPack; ++i)
#pragma unroll
        for (int j = 0; j < 2 * kPack; ++j) sums[i][j] += a[i / kPack].at[i % kPack] * b[j / kPack].at[j % kPack];
    }
  }

  const Matrix<Total> result = job.result.in_batch(inner_batch, rank);
#pragma unroll
  for (int i = 0; i < 2 * kPack; ++i)
#pragma unroll
    for (int j = 0; j < 2 * kPack; ++j) {
      const int row = first_row + (i / kPack * 16 + down) * kPack + i % kPack;
      const int column = first_column + (j / kPack * 16 + across) * kPack + j % kPack;
      if (row >= job.rows || column >= job.columns) continue;
      T sum = sums[i][j];
      if (job.left_is_seeds && sum != sum)
        sum = sum_seeded_terms(&left(row, first_k), left.column_stride, &right(column, first_k), right.column_stride,
                               depth);
      if (sum != 0) atomicAdd(&result(row, column), sum);
    }
}
