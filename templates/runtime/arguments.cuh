// One of a launcher's arrays or active values, as the checks see it.
struct Argument {
  enum Role { kConstant, kIn, kOut, kInOut };

  // Memory of unknown size is taken to be one element.
  struct Span {
    const char* name = "";
    const void* start = nullptr;
    size_t bytes = 0;

    bool overlaps(const Span& other) const {
      const uintptr_t mine = reinterpret_cast<uintptr_t>(start), theirs = reinterpret_cast<uintptr_t>(other.start);
      return start && other.start && bytes && other.bytes && mine < theirs + other.bytes && theirs < mine + bytes;
    }
  };

  Role role = kConstant;
  Span primal, adjoint;
  bool is_written = false, is_overwritten = false, is_optional = false, is_value = false;
  bool is_tangent = false;  // its adjoint is the tangent of an input, and only read
  bool is_mixed = false;    // a host function has a pointer that may point into it or into another

  Argument written() const { return with(&Argument::is_written); }
  Argument overwrite() const { return with(&Argument::is_overwritten); }
  Argument tangent() const { return with(&Argument::is_tangent); }
  Argument mixed() const { return with(&Argument::is_mixed); }
  Argument optional() const { return with(&Argument::is_optional); }

 private:
  Argument with(bool Argument::* flag) const {
    Argument changed = *this;
    changed.*flag = true;
    return changed;
  }
};

// Saturates, so that a wild count fails to be allocated and can't wrap around.
inline size_t bytes_for(long long count, size_t each) {
  const size_t most = size_t{1} << 48;
  return count <= 0 ? 0 : static_cast<size_t>(count) > most / each ? most : static_cast<size_t>(count) * each;
}

template <class T>
Argument array(const char* name, const volatile T* data, long long count = 1) {
  return {Argument::kConstant, {name, const_cast<const T*>(data), bytes_for(count, sizeof(T))}, {}};
}

template <class T>
Argument active(Argument::Role role, const char* name, const T* data, const char* d_name, const T* d_data,
                long long count) {
  Argument result = array(name, data, count);
  result.role = role;
  result.adjoint = {d_name, d_data, result.primal.bytes};
  result.is_written = role != Argument::kIn;
  return result;
}

template <class T>
Argument in(const char* name, const T* data, const char* d_name, const T* d_data, long long count = 1) {
  return active(Argument::kIn, name, data, d_name, d_data, count);
}

template <class T>
Argument out(const char* name, const T* data, const char* d_name, const T* d_data, long long count = 1) {
  return active(Argument::kOut, name, data, d_name, d_data, count);
}

template <class T>
Argument inout(const char* name, const T* data, const char* d_name, const T* d_data, long long count = 1) {
  return active(Argument::kInOut, name, data, d_name, d_data, count);
}

template <class T>
Argument value(const char* name, const char* d_name, const T* d_data) {
  Argument result = in<T>(name, nullptr, d_name, d_data);
  result.is_value = true;
  return result;
}
