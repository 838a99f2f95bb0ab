// A thread for each point of a box, or each pack of points along x. It has no blocks if the box is empty, or too large
// for a grid or for int.
template <int kPack = 1>
Box box(long long x, long long y = 1, long long z = 1) {
  const auto blocks = [](long long count, long long width) { return (count + width - 1) / width; };
  const auto width = [&](long long count, long long most) {  // the widest that leaves few threads idle
    while (most > 1 && (most / 2 >= count || (most > 32 && blocks(count, most) * most > count + count / 8))) most /= 2;
    return most;
  };
  const long long largest = INT32_MAX - 8192;
  if (x < 1 || y < 1 || z < 1 || x > largest || y > largest || z > largest) return {dim3(0), dim3(1)};
  x /= kPack;
  const long long wide = width(x, y * z < 4 ? 256 : 64), high = width(y, 256 / wide);
  const long long deep = width(z, wide * high < 4 ? 64 : 256 / (wide * high));
  if (blocks(y, high) > 65535 || blocks(z, deep) > 65535) return {dim3(0), dim3(1)};
  const auto extent = [](long long a, long long b, long long c) {
    return dim3(static_cast<unsigned>(a), static_cast<unsigned>(b), static_cast<unsigned>(c));
  };
  return {extent(blocks(x, wide), blocks(y, high), blocks(z, deep)), extent(wide, high, deep)};
}
