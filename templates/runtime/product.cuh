// One of a product's two arrays: element (i, k) of a batch is at offset + i * stride + k * depth_stride + ...
template <class T>
struct Factor {
  const T* data;
  T* adjoint;      // null if none is wanted
  long long size;  // negative if unknown
  long long offset, stride, depth_stride, inner_batch_stride = 0, outer_batch_stride = 0;

  template <class Element>
  Matrix<Element> matrix(Element* start) const {
    return {start + offset, stride, depth_stride, {inner_batch_stride, outer_batch_stride}};
  }
};

struct ProductShape {
  long long rows, columns, depth, inner_batches = 1, outer_batches = 1;
};

// The sums over k of left(row, k) * right(column, k), which a kernel's loop forms one a thread.
template <class T>
struct Product {
  ProductShape shape;
  Factor<T> left, right;

  long long count() const { return shape.rows * shape.columns * shape.inner_batches * shape.outer_batches; }

  // The tiles cover whole matrices, even where the kernel skips a part, and thin matrices would waste most of them.
  bool is_suitable() const {
    double elements = 1;
    for (const long long extent : {shape.rows, shape.columns, shape.inner_batches, shape.outer_batches})
      elements *= extent > 0 ? static_cast<double>(extent) : NAN;
    const double depth = static_cast<double>(shape.depth), terms = elements * depth;
    const bool is_thin = shape.rows < 4 || shape.columns < 4 || shape.depth < 4;
    return elements * sizeof(T) <= 5e8 && depth > 0 && depth < 1e9 && terms < 1e13 && (!is_thin || terms < 1e5) &&
           stays_within(left, shape.rows) && stays_within(right, shape.columns);
  }

  // Workspace that holds the sums by the time that the kernel runs.
  Memory sums() const { return sums_in_slices<true>(); }

  // Workspace for the adjoints of the sums, which are passed on to the factors once the kernel has run.
  Memory seeds() const {
    Memory memory = zeros<T>(count());
    memory.source = this;
    memory.after = [](const Memory& own, cudaStream_t stream) {
      const Product& product = *static_cast<const Product*>(own.source);
      return product.pass_on(product.dense(static_cast<const T*>(own.address)), product.left.adjoint,
                             product.right.adjoint, stream);
    };
    return memory;
  }

  // For Call::run, where the sums' adjoints lie in the caller's array, which is null if it is optional and left out.
  auto reversal(const T* array, long long offset, long long row_stride, long long column_stride,
                long long inner_batch_stride = 0, long long outer_batch_stride = 0) const {
    return [=, product = *this](cudaStream_t stream) {
      if (!array) return cudaSuccess;
      return product.pass_on({array + offset, row_stride, column_stride, {inner_batch_stride, outer_batch_stride}},
                             product.left.adjoint, product.right.adjoint, stream);
    };
  }

 protected:
  // Of a factor's elements.
  struct Span {
    long long lowest = 0, highest = -1;

    long long length() const { return highest - lowest + 1; }
  };

  template <bool kMaySlice>
  Memory sums_in_slices() const {
    Memory memory = zeros<T>(count());
    memory.source = this;
    memory.before = [](const Memory& own, cudaStream_t stream) {
      const Product& product = *static_cast<const Product*>(own.source);
      const Factor<T>&a = product.left, &b = product.right;
      return start(product.job(product.dense(static_cast<T*>(own.address)), a.matrix(a.data), b.matrix(b.data),
                               product.shape.rows, product.shape.columns, product.shape.depth, false, kMaySlice),
                   {}, stream);
    };
    return memory;
  }

  template <class Total>
  cudaError_t pass_on(Matrix<const T> seeds, Total* to_left, Total* to_right, cudaStream_t stream) const {
    return start(adjoint_job(left, to_left, right, seeds, shape.rows, shape.columns),
                 adjoint_job(right, to_right, left, seeds.transposed(), shape.columns, shape.rows), stream);
  }

  Span span_of(const Factor<T>& factor, long long rows) const {
    const long long strides[] = {factor.stride, factor.depth_stride, factor.inner_batch_stride,
                                 factor.outer_batch_stride};
    const long long counts[] = {rows, shape.depth, shape.inner_batches, shape.outer_batches};
    Span span{factor.offset, factor.offset};
    for (int axis = 0; axis < 4; ++axis)
      (strides[axis] < 0 ? span.lowest : span.highest) += strides[axis] * (counts[axis] - 1);
    return span;
  }

  bool stays_within(const Factor<T>& factor, long long rows) const {
    const Span span = span_of(factor, rows);
    return factor.data && (factor.size < 0 || (span.lowest >= 0 && span.highest < factor.size));
  }

  template <class Element>
  Matrix<Element> dense(Element* data) const {
    return {data, shape.columns, 1, {shape.rows * shape.columns, shape.rows * shape.columns * shape.inner_batches}};
  }

  // With few tiles, the depth is cut into slices until there are blocks enough for a large GPU.
  template <class Total>
  Multiplication<T, Total> job(Matrix<Total> result, Matrix<const T> a, Matrix<const T> b, long long rows,
                               long long columns, long long depth, bool a_is_seeds, bool may_slice = true) const {
    const auto parts = [](long long whole, long long each) { return (whole + each - 1) / each; };
    const long long tiles =
        parts(rows, Tiling<T>::kSide) * parts(columns, Tiling<T>::kSide) * shape.inner_batches * shape.outer_batches;
    const long long slice = parts(parts(depth, may_slice && tiles < 128 ? 128 / tiles : 1), 128) * 128;
    const auto narrow = [](long long extent) { return static_cast<int>(extent); };
    return {result,
            a,
            b,
            narrow(rows),
            narrow(columns),
            narrow(depth),
            narrow(shape.inner_batches),
            narrow(slice),
            a_is_seeds,
            static_cast<unsigned>(tiles * parts(depth, slice))};
  }

  template <class Total>
  Multiplication<T, Total> adjoint_job(const Factor<T>& own, Total* totals, const Factor<T>& other,
                                       Matrix<const T> seeds, long long rows, long long other_rows) const {
    if (!own.adjoint) return {};
    return job(own.matrix(totals), seeds, other.matrix(other.data).transposed(), rows, shape.depth, other_rows, true);
  }

  template <class Total>
  static cudaError_t start(Multiplication<T, Total> first, Multiplication<T, Total> second, cudaStream_t stream) {
    if (first.blocks + second.blocks == 0) return cudaSuccess;
    void* arguments[] = {&first, &second};
    return cudaLaunchKernel(reinterpret_cast<const void*>(multiply<T, Total>), dim3(first.blocks + second.blocks),
                            dim3(Tiling<T>::kThreads), arguments, 0, stream);
  }
};
