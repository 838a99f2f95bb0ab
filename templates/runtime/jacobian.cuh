// A Jacobian has a row for each variable of a loop's state, and a column for each of those and then for each value that
// the loop only reads.
template <class T, int kRows, int kColumns>
__device__ void start_chain(T (&jacobian)[kRows][kColumns]) {
#pragma unroll
  for (int i = 0; i < kRows * kColumns; ++i) jacobian[i / kColumns][i % kColumns] = i / kColumns == i % kColumns;
}

// Takes it one trip further. If zero wins, an infinite slope of something that isn't used doesn't spoil the rest.
template <class T, int kRows, int kColumns>
__device__ void chain(T (&jacobian)[kRows][kColumns], const T (&trip)[kRows][kColumns], bool zero_wins) {
#pragma unroll
  for (int column = 0; column < kColumns; ++column) {
    T next[kRows];
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      next[row] = column < kRows ? T(-0.0) : trip[row][column];
#pragma unroll
      for (int via = 0; via < kRows; ++via)
        if (!zero_wins || (trip[row][via] != 0 && jacobian[via][column] != 0))
          next[row] += trip[row][via] * jacobian[via][column];
    }
#pragma unroll
    for (int row = 0; row < kRows; ++row) jacobian[row][column] = next[row];
  }
}

template <class T, int kRows, int kColumns>
__device__ bool has_nan(const T (&jacobian)[kRows][kColumns]) {
  bool found = false;
#pragma unroll
  for (int i = 0; i < kRows * kColumns; ++i) found |= isnan(jacobian[i / kColumns][i % kColumns]);
  return found;
}
