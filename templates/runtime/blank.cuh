// Room for a T, which is filled member by member, whatever constructors it has.
template <class T>
struct Blank {
  alignas(T) char bytes[sizeof(T)] = {};

  template <class Seen>
  __host__ __device__ Seen& as() {
    return *reinterpret_cast<Seen*>(bytes);
  }
};
