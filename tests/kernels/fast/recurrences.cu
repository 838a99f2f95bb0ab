// Long loops with a small state, whose Jacobian is carried forwards in place of a tape.

// expect-output: Jacobian
#pragma adgen reverse in(start, stiffness) out(end) size(start: n, stiffness: n, end: n)
#pragma adgen check grid(1) block(8) let(n = 7, steps = 300) fill(stiffness: random(1, 2))
#pragma adgen check grid(1) block(8) let(n = 7, steps = 0)
__global__ void pendulum(const float* start, const float* stiffness, float* end, int n, int steps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float angle = start[i], speed = 0;
  for (int step = 0; step < steps; ++step) {
    speed -= 0.01f * stiffness[i] * sinf(angle);
    angle += 0.01f * speed;
  }
  end[i] = angle;
}
