// One part of an index: `count` values, `stride` apart.
struct Steps {
  double stride, count;
};
inline Steps steps(long long stride, long long count = 1LL << 52) {
  return {static_cast<double>(stride < 0 ? -stride : stride), static_cast<double>(count)};
}

// Whether no two choices of steps add up to one index: each stride must be beyond the reach of all smaller ones.
template <class... Parts>
bool never_collide(Parts... given) {
  const Steps parts[] = {given...};
  for (const Steps& part : parts) {
    double reach = 0;
    for (const Steps& other : parts)
      if (&other != &part && other.stride <= part.stride && other.count > 1) reach += other.stride * (other.count - 1);
    if (part.count > 1 && part.stride <= reach) return false;
  }
  return true;
}
