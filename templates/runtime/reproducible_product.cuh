// A product whose tiles add to Sums, which lie in the workspace behind its seeds.
template <class T>
struct ReproducibleProduct : Product<T> {
  // Slices of the depth would be added in any order.
  Memory sums() const { return this->template sums_in_slices<false>(); }

  Memory seeds() const {
    Memory memory = zeros<Sum<T>>(seed_slots() + slots_for(left_span()) + slots_for(right_span()));
    memory.source = this;
    memory.after = [](const Memory& own, cudaStream_t stream) {
      return static_cast<const ReproducibleProduct*>(own.source)->pass_on(own.address, stream);
    };
    return memory;
  }

 private:
  using Span = typename Product<T>::Span;

  static long long slots_for(Span span) { return span.length() + Table<Sum<T>>::kSpare; }
  long long seed_slots() const { return this->count() / static_cast<long long>(sizeof(Sum<T>) / sizeof(T)) + 1; }
  Span left_span() const { return this->left.adjoint ? this->span_of(this->left, this->shape.rows) : Span{}; }
  Span right_span() const { return this->right.adjoint ? this->span_of(this->right, this->shape.columns) : Span{}; }

  cudaError_t pass_on(void* workspace, cudaStream_t stream) const {
    const Span a = left_span(), b = right_span();
    Sum<T>*const a_sums = static_cast<Sum<T>*>(workspace) + seed_slots(), *const b_sums = a_sums + slots_for(a);
    cudaError_t status = Product<T>::pass_on(this->dense(static_cast<const T*>(workspace)), a_sums - a.lowest,
                                             b_sums - b.lowest, stream);
    if (status == cudaSuccess && this->left.adjoint)
      status = launch_totals(this->left.adjoint, Table<Sum<T>>(a_sums, a.lowest, a.highest + 1), stream);
    if (status == cudaSuccess && this->right.adjoint)
      status = launch_totals(this->right.adjoint, Table<Sum<T>>(b_sums, b.lowest, b.highest + 1), stream);
    return status;
  }
};
