// The value whose bits are those of the pieces, lowest address first.
template <class Whole, class Piece, class... More>
__device__ Whole pack(Piece first, More... more) {
  const Piece pieces[] = {first, more...};
  Whole whole;
  memcpy(static_cast<void*>(&whole), pieces, sizeof whole);
  return whole;
}

template <class Piece, class Whole>
__device__ Piece piece(Whole whole, long long position) {
  Piece pieces[sizeof(Whole) / sizeof(Piece)];
  memcpy(static_cast<void*>(pieces), &whole, sizeof pieces);
  return pieces[position];
}
