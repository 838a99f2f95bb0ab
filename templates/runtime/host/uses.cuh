// Memory that a host function works with: an argument, a device variable or an allocation.
struct Buffer {
  const char* name = "";
  Span span;
  bool is_on_host = false;  // plain host memory, which no kernel can reach
  bool is_own = false;      // the function allocated it
  bool is_written = false;
  bool is_lent = false;  // host memory that recorded work will read

  char* twin = nullptr;  // its adjoint or tangent
  const char* seed = nullptr;
  bool is_twin_on_host = false, wants_twin = false, twin_changes = false;

  char* twin_of(const void* pointer) const {
    return twin ? twin + (static_cast<const char*>(pointer) - span.start()) : nullptr;
  }
};

enum : unsigned {
  kRead = 1,
  kWritten = 2,
  kNeeded = 4,      // the adjoint reads it
  kActive = 8,      // the derivative takes its adjoint or tangent
  kKeepsSeed = 16,  // and doesn't change that adjoint
  kSized = 32,      // the derivative makes a copy of it, from index 0 on
  kReplaced = 64,   // all of it is stored
  // The kernel reads nothing through this pointer that it has stored through another:
  kInPlace = 128,     // if the two are equal
  kReadsFirst = 256,  // wherever they point
};

// What a kernel or a library call does with one of its pointers.
struct Use {
  const char* name;
  const void* pointer;
  void* variable;  // that holds the pointer; null for a device variable
  size_t element_bytes;
  unsigned how;
  Reals reals;
  bool is_bounded = false;
  long long first = 0, end = 0;

  Buffer* buffer = nullptr;
  Span span;
  bool is_aliased = false;  // it overlaps memory that is written through another pointer

  bool is(unsigned flags) const { return (how & flags) != 0; }

  // Only these elements are touched, if `holds`. If not, nor is it sure that the kernel works in place.
  Use within(long long from, long long to, bool holds = true) && {
    is_bounded = holds, first = from, end = to;
    return std::move(*this).provided(holds);
  }
  Use provided(bool holds) && {
    if (!holds) how &= ~kInPlace;
    return std::move(*this);
  }
};

template <class T>
Use use(const char* name, T* const& pointer, unsigned how, Reals reals = {}) {
  using Element = std::conditional_t<std::is_void_v<T>, char, T>;
  return {name,
          const_cast<const void*>(static_cast<const volatile void*>(pointer)),
          const_cast<void*>(static_cast<const void*>(&pointer)),
          sizeof(Element),
          how,
          std::move(reals),
          false,
          0,
          0,
          nullptr,
          {},
          false};
}

template <class T>
Use use(const char* name, T*&& address, unsigned how, Reals reals = {}) {
  Use made = use(name, static_cast<T* const&>(address), how, std::move(reals));
  made.variable = nullptr;
  return made;
}

using Uses = std::vector<Use>;

// Converts to whatever pointer a parameter wants.
struct AnyPointer {
  void* address;

  template <class T>
  operator T*() const {
    return static_cast<T*>(address);
  }
};

template <class T>
T* as(const volatile void* pointer) {
  return static_cast<T*>(const_cast<void*>(pointer));
}
