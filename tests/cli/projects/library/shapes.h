#pragma once

namespace shapes {

struct Ray {
  float origin, slope;

  __host__ __device__ float at(float t) const;
  float unused_on_host() const { return origin; }
};

}  // namespace shapes
