// Shuffles of structs, whose members the importer takes one by one. A stand-in includes this inside its own namespace,
// so it has no include guard.
#define ADGEN_SHUFFLE_STRUCTS(name, Lane) \
  using ::name;                           \
  template <class T, class = int T::*>    \
  __device__ T name(unsigned lanes, T value, Lane lane, int width);
ADGEN_SHUFFLE_STRUCTS(__shfl_sync, int)
ADGEN_SHUFFLE_STRUCTS(__shfl_up_sync, unsigned)
ADGEN_SHUFFLE_STRUCTS(__shfl_down_sync, unsigned)
ADGEN_SHUFFLE_STRUCTS(__shfl_xor_sync, int)
#undef ADGEN_SHUFFLE_STRUCTS
