__host__ __device__ inline long long least(long long a, long long b) { return a < b ? a : b; }
__host__ __device__ inline long long greatest(long long a, long long b) { return a < b ? b : a; }

// The launcher evaluates the kernel's divisions even where the kernel would not reach them.
__host__ __device__ inline long long quotient(long long a, long long b) { return b == 0 ? 0 : a / b; }

// The trips of a loop whose counter has `span` values to get through.
__host__ __device__ inline long long trip_count(long long span, long long step) {
  return span <= 0 ? 0 : (span - 1) / greatest(step, 1) + 1;
}
