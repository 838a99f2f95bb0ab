// Types that the header must declare before it can name them.

enum class Blend : unsigned char { Add, Multiply };

namespace geometry {
struct Metres {
  float value;
};
template <class T, int N = 2>
struct Tuple {
  T parts[N];
};
}  // namespace geometry

#pragma adgen reverse in(points) out(y) size(points: 32, y: 32)
#pragma adgen check grid(1) block(32) let(blend = Blend::Multiply)
__global__ void blended(const geometry::Tuple<geometry::Metres>* points, Blend blend, float* y) {
  float a = points[threadIdx.x].parts[0].value, b = points[threadIdx.x].parts[1].value;
  y[threadIdx.x] = blend == Blend::Add ? a + b : a * b;
}
