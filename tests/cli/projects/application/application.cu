// Broken in many ways, none of which the annotated kernel depends on.
#include <GL/absent.h>

#include <cstdint>

#include "absent_too.h"

#error a complaint about the host

ABSENT_REGISTER(application, module) { module.add("potential"); }
typedef Window Screen;
Window n;
static_assert(sizeof(Window) == 8);

struct Body {
  float position, mass;

  Window draw(Screen& screen) const { return screen.plot(position); }
  __device__ float broken() const { return absent; }
  __device__ float weight() const { return 9.8f * mass; }
};

__constant__ float softening;
float softened(Window window);

#include "include/force.cuh"

namespace other {
__device__ float softened(Window window);
}
__global__ void wrong_instance(Body* bodies) { bodies[0] = softened(bodies[1]); }

int main() {
  cudaDeviceProp properties;
  return properties.clockRate + cudaThreadSynchronize();
}
