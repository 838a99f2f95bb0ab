// Fits a loop of any length into a fixed tape.
//
// Write a trip's number in a mixed radix: kSpacing, 32, then 4s. Its slot is given by its lowest digit that isn't zero,
// so the tape always holds the last few trips, and ever sparser ones before them. Going backwards across a gap replays
// it from its start, which fills it in. Up to kSpacing trips nothing is replayed, up to 32 times that each trip is
// replayed once, and once more for each further factor of four.
template <int kSpacing>
struct Checkpoints {
  static constexpr int kSlots = kSpacing + 118;  // 31 for the second digit, and 3 for each of 29 more

  __device__ static int slot(long long trip) {
    if (trip == 0 || trip % kSpacing != 0) return static_cast<int>(trip % kSpacing);
    const unsigned long long rest = static_cast<unsigned long long>(trip) / kSpacing;
    if (rest % 32 != 0) return kSpacing - 1 + static_cast<int>(rest % 32);
    const int level = (__ffsll(static_cast<long long>(rest / 32)) - 1) / 2;
    return kSpacing + 30 + 3 * level + static_cast<int>((rest / 32 >> 2 * level) % 4);
  }

  // The latest trip up to this one that the tape holds, once the trips after it have been reversed.
  __device__ static long long nearest(long long trip, long long trips) {
    const long long next = trip + 1;
    if (next == trips || next % kSpacing != 0) return trip;
    if (next % (32 * kSpacing) != 0) return next - kSpacing;
    const int level = (__ffsll(next / (32 * kSpacing)) - 1) / 2;
    return next - (32LL * kSpacing << 2 * level);
  }
};
