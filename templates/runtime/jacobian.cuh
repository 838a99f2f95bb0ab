// Takes a Jacobian one trip further. Both have a row for each variable of the loop's state, and a column for each of
// those and then for each value that the loop only reads.
template <bool kZeroWins = false, class T, int kRows, int kColumns>
__device__ void chain(T (&jacobian)[kRows][kColumns], const T (&trip)[kRows][kColumns]) {
  T next[kRows][kColumns];
  bool has_nan = false;
#pragma unroll
  for (int row = 0; row < kRows; ++row)
#pragma unroll
    for (int column = 0; column < kColumns; ++column) {
      T sum = column < kRows ? T(-0.0) : trip[row][column];
#pragma unroll
      for (int via = 0; via < kRows; ++via)
        if (!kZeroWins || (trip[row][via] != 0 && jacobian[via][column] != 0))
          sum += trip[row][via] * jacobian[via][column];
      next[row][column] = sum;
      has_nan |= sum != sum;
    }
  // An infinite slope of something that isn't used must not spoil the rest.
  if constexpr (!kZeroWins)
    if (has_nan) return chain<true>(jacobian, trip);
#pragma unroll
  for (int row = 0; row < kRows; ++row)
#pragma unroll
    for (int column = 0; column < kColumns; ++column) jacobian[row][column] = next[row][column];
}
