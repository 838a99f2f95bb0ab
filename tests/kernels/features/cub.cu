// CUB's block and warp collectives. adgen reads its own stand-ins, and the check runs the real ones.
#include <cub/block/block_load.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_load.cuh>
#include <cub/warp/warp_store.cuh>

// The map x -> scale * x + shift. Composing such maps doesn't commute.
struct Affine {
  float scale = 1, shift = 0;
};
struct Compose {
  __device__ Affine operator()(const Affine& a, const Affine& b) const {
    return {b.scale * a.scale, b.scale * a.shift + b.shift};
  }
};
struct Carry {
  Affine so_far;
  __device__ Affine operator()(Affine chunk) {
    const Affine before = so_far;
    so_far = Compose()(so_far, chunk);
    return before;
  }
};

// A linear recurrence, a chunk at a time, with its storage carved from dynamic shared memory.
#pragma adgen reverse in(gate, x) out(y) size(gate: n, x: n, y: n)
#pragma adgen check grid(1) block(64) shared(4096) let(n = 150) fill(gate: random(0.9, 1.05))
__global__ void recurrence(const float* gate, const float* x, float* y, int n) {
  using Load = cub::BlockLoad<float, 64, 2, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Scan = cub::BlockScan<Affine, 64, cub::BLOCK_SCAN_WARP_SCANS>;
  using Store = cub::BlockStore<float, 64, 2, cub::BLOCK_STORE_TRANSPOSE>;
  extern __shared__ __align__(16) char memory[];
  auto& loading = reinterpret_cast<Load::TempStorage&>(memory);
  auto& scanning = *reinterpret_cast<Scan::TempStorage*>(memory + 2 * sizeof(Load::TempStorage));
  Carry carry;
  for (int start = 0; start < n; start += 128) {
    float gates[2], values[2];
    __syncthreads();
    Load(loading).Load(gate + start, gates, n - start, 1.0f);
    __syncthreads();
    Load(loading).Load(x + start, values, n - start, 0.0f);
    Affine steps[2] = {{gates[0], values[0]}, {gates[1], values[1]}};
    Scan(scanning).InclusiveScan(steps, steps, Compose(), carry);
    for (int i = 0; i < 2; ++i) values[i] = steps[i].shift;
    Store(reinterpret_cast<Store::TempStorage&>(memory)).Store(y + start, values, n - start);
  }
}

// In place, in a block of 40 threads in three dimensions.
#pragma adgen reverse inout(z) out(totals) size(z: 120, totals: 4)
#pragma adgen check grid(1) block(5, 4, 2) let(valid = 35)
__global__ void by_block(float* z, float* totals, int valid) {
  using Reduce = cub::BlockReduce<float, 5, cub::BLOCK_REDUCE_RAKING, 4, 2>;
  using Scan = cub::BlockScan<float, 5, cub::BLOCK_SCAN_RAKING, 4, 2>;
  __shared__ union {
    Reduce::TempStorage reducing;
    Scan::TempStorage scanning;
  } storage;
  float items[3], all, most, before;
  cub::BlockLoad<float, 5, 3, cub::BLOCK_LOAD_STRIPED, 4, 2>().Load(z, items);
  const float sum = Reduce(storage.reducing).Sum(items);
  __syncthreads();
  const float peak = Reduce(storage.reducing).Reduce(items[1], cuda::maximum<>(), valid);
  const Affine map = cub::BlockReduce<Affine, 5, cub::BLOCK_REDUCE_WARP_REDUCTIONS, 4, 2>().Reduce(
      Affine{1 + items[0] / 9, items[2]}, Compose());
  __syncthreads();
  Scan(storage.scanning).ExclusiveScan(items[0], before, 0.5f, cuda::std::plus<>(), all);
  __syncthreads();
  Scan(storage.scanning).InclusiveScan(items[2], most, cuda::maximum<>());
  __syncthreads();
  Scan(storage.scanning).ExclusiveSum(items, items);
  for (float& item : items) item = sinf(item) * before + most * all;
  cub::BlockStore<float, 5, 3, cub::BLOCK_STORE_VECTORIZE, 4, 2>().Store(z, items);
  if (threadIdx.x + threadIdx.y + threadIdx.z == 0)
    totals[0] = sum, totals[1] = peak, totals[2] = map.scale, totals[3] = map.shift;
}

#pragma adgen reverse in(x) out(y) size(x: 128, y: 128) instantiate(<8>, <32>)
#pragma adgen check grid(1) block(64)
template <int kLanes>
__global__ void by_warp(const double* x, double* y) {
  using Load = cub::WarpLoad<double, 2, cub::WARP_LOAD_TRANSPOSE, kLanes>;
  using Reduce = cub::WarpReduce<double, kLanes>;
  using Scan = cub::WarpScan<double, kLanes>;
  __shared__ struct {
    typename Load::TempStorage loading;
    typename Reduce::TempStorage reducing;
    typename Scan::TempStorage scanning;
  } storage[64 / kLanes];
  const int warp = threadIdx.x / kLanes;
  double items[2], inclusive, exclusive, all, running;
  Load(storage[warp].loading).Load(x + 2 * kLanes * warp, items);
  Scan scan(storage[warp].scanning);
  const double sum = scan.Broadcast(Reduce(storage[warp].reducing).Sum(items[0], kLanes - 3), 0);
  scan.Scan(items[1], inclusive, exclusive, 2.0, cuda::std::plus<>());
  scan.InclusiveScan(1 + items[0] / 4, running, 3.0, cuda::std::multiplies<>(), all);
  scan.ExclusiveSum(items[0], items[0]);
  items[0] *= sum * exclusive, items[1] = inclusive * running + all;
  cub::WarpStore<double, 2, cub::WARP_STORE_STRIPED, kLanes>().Store(y + 2 * kLanes * warp, items, 2 * kLanes - 1);
}

// A logical warp whose size is no power of two.
#pragma adgen reverse in(x) out(y) size(x: 12, y: 12)
#pragma adgen check grid(1) block(32)
__global__ void by_dozen(const float* x, float* y) {
  __shared__ cub::WarpScan<float, 12>::TempStorage scanning;
  __shared__ cub::WarpReduce<float, 12>::TempStorage reducing;
  if (threadIdx.x >= 12) return;
  float running, all;
  cub::WarpScan<float, 12>(scanning).InclusiveSum(x[threadIdx.x], running, all);
  const float least = cub::WarpReduce<float, 12>(reducing).Reduce(running, cuda::minimum<>());
  y[threadIdx.x] = threadIdx.x == 0 ? least : running * all;
}
