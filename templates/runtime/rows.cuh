// Launch bounds for a kernel whose rows take this many registers a thread. Left to itself, the compiler also keeps an
// address for each element, and so halves the number of warps that hide each other's waits.
constexpr int threads_for(int registers) { return registers <= 40 ? 1024 : registers <= 120 ? 512 : 256; }
