// The value whose bits are those of the pieces, lowest address first.
template <class Whole, class Piece, class... More>
__host__ __device__ Whole pack(Piece first, More... more) {
  const Piece pieces[] = {first, more...};
  Whole whole;
  memcpy(static_cast<void*>(&whole), pieces, sizeof whole);
  return whole;
}

template <class Piece, class Whole>
__host__ __device__ Piece piece(Whole whole, long long position) {
  Piece pieces[sizeof(Whole) / sizeof(Piece)];
  memcpy(static_cast<void*>(pieces), &whole, sizeof pieces);
  return pieces[position];
}

// Between __half or __nv_bfloat16 and float. Defined where the type is.
template <class Narrow>
struct Conversions;

// These bits may be an integer's, so a NaN keeps them in its payload.
constexpr unsigned kQuietNan = 0x7fc00000;

template <class Narrow>
__device__ float widen_bits(Narrow value) {
  const float wide = Conversions<Narrow>::widen(value);
  return wide == wide ? wide : __uint_as_float(kQuietNan | pack<unsigned short>(value));
}

template <class Narrow>
__device__ Narrow narrow_bits(float value) {
  const unsigned payload = __float_as_uint(value) ^ kQuietNan;
  return payload != 0 && payload <= 0xffff ? pack<Narrow>(static_cast<unsigned short>(payload))
                                           : Conversions<Narrow>::narrow(value);
}
