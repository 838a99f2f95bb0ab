// The user's grid. A block that walks it runs the work of every gridDim.x-th of the user's blocks.
struct Grid {
  unsigned x, y, z;
  uint3 stride;  // gridDim.x, as a position in this grid

  Grid(dim3 extent, size_t walkers)
      : x(extent.x), y(extent.y), z(extent.z), stride(position(static_cast<unsigned>(walkers))) {}

  struct End {};
  struct Walk {
    uint3 at, extent, stride;

    __device__ uint3 operator*() const { return at; }
    __device__ bool operator!=(End) const { return at.z < extent.z; }
    __device__ void operator++() {
      at = {at.x + stride.x, at.y + stride.y, at.z + stride.z};
      if (at.x >= extent.x) at.x -= extent.x, ++at.y;
      if (at.y >= extent.y) at.y -= extent.y, ++at.z;
    }
  };
  __device__ Walk begin() const { return {position(blockIdx.x), {x, y, z}, stride}; }
  __device__ End end() const { return {}; }

  __host__ __device__ uint3 position(unsigned rank) const { return {rank % x, rank / x % y, rank / x / y}; }
};
