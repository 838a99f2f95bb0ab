// A struct that is put together from its members, whatever constructors it has.
template <class T>
struct Member {
  size_t offset;
  T value;
};

template <class T>
Member<T> member(size_t offset, T value) {
  return {offset, value};
}

template <class T, class... Members>
T assemble(const Members&... members) {
  alignas(T) char bytes[sizeof(T)] = {};
  (memcpy(bytes + members.offset, &members.value, sizeof members.value), ...);
  return *__builtin_launder(reinterpret_cast<T*>(bytes));
}
