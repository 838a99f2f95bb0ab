// Damped, driven pendulums, advanced in place by the drift-kick-drift leapfrog. Angles and angular velocities are
// separate arrays, and threads stride over the ensemble.

struct Pendulum {
  float friction, amplitude, omega;

  __device__ float torque(float theta, float rate, float time) const {
    return amplitude * cosf(omega * time) - sinf(theta) - friction * rate;
  }
};

// bench: grid(2048) block(128) let(members = 1048576, n_steps = 1000, h = 0.01f, friction = 0.25f, amplitude = 0.6f, omega = 0.67f)
#pragma adgen reverse inout(thetas, rates) in(friction, amplitude) size(thetas: members, rates: members)
#pragma adgen check grid(1) block(32) \
    let(members = 37, n_steps = 70, h = 0.05f, friction = 0.25f, amplitude = 0.6f, omega = 0.67f)
__global__ void oscillator_variant(int members, float* thetas, float* rates, float friction, float amplitude,
                                   float omega, float h, int n_steps) {
  const Pendulum model{friction, amplitude, omega};
  for (int m = blockIdx.x * blockDim.x + threadIdx.x; m < members; m += gridDim.x * blockDim.x) {
    float theta = thetas[m];
    float rate = rates[m];
    for (int s = 1; s <= n_steps; s++) {
      theta += 0.5f * h * rate;
      rate += h * model.torque(theta, rate, (s - 0.5f) * h);
      theta += 0.5f * h * rate;
    }
    thetas[m] = theta;
    rates[m] = rate;
  }
}
