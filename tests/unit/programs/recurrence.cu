// Its adjoint needs an atomic, since threads share elements of the table, and a tape, since the loop carries a value.
#pragma adgen reverse in(table) out(y) size(table: 16, picks: 64 * steps, y: 64)
#pragma adgen check grid(1) block(64) let(steps = 10) fill(picks: random(0, 16))
__global__ void recurrence(const float* table, const int* picks, float* y, int steps) {
  float value = 0;
  for (int step = 0; step < steps; ++step) value = sinf(value + table[picks[64 * step + threadIdx.x]]);
  y[threadIdx.x] = value;
}
