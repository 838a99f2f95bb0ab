// A product whose tiles add to Sums, which lie in the workspace behind its seeds.
template <class T>
struct ReproducibleProduct : Product<T> {
  // Slices of the depth would be added in any order.
  Memory sums() const { return this->template sums_in_slices<false>(); }

  Memory seeds() const {
    Memory memory = zeros<Sum<T>>(seed_slots() + left_span().length() + right_span().length());
    memory.source = this;
    memory.after = [](const Memory& own, cudaStream_t stream) {
      return static_cast<const ReproducibleProduct*>(own.source)->pass_on(own.address, stream);
    };
    return memory;
  }

 private:
  using Span = typename Product<T>::Span;

  long long seed_slots() const { return this->count() / static_cast<long long>(sizeof(Sum<T>) / sizeof(T)) + 1; }
  Span left_span() const { return this->left.adjoint ? this->span_of(this->left, this->shape.rows) : Span{}; }
  Span right_span() const { return this->right.adjoint ? this->span_of(this->right, this->shape.columns) : Span{}; }

  cudaError_t pass_on(void* workspace, cudaStream_t stream) const {
    const Span a = left_span(), b = right_span();
    Sum<T>*const a_sums = static_cast<Sum<T>*>(workspace) + seed_slots(), *const b_sums = a_sums + a.length();
    cudaError_t status = Product<T>::pass_on(this->dense(static_cast<const T*>(workspace)), a_sums - a.lowest,
                                             b_sums - b.lowest, stream);
    if (status == cudaSuccess && this->left.adjoint)
      status = launch_totals(this->left.adjoint + a.lowest, a_sums, static_cast<size_t>(a.length()), stream);
    if (status == cudaSuccess && this->right.adjoint)
      status = launch_totals(this->right.adjoint + b.lowest, b_sums, static_cast<size_t>(b.length()), stream);
    return status;
  }
};
