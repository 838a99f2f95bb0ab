template <class T>
using Same = typename std::enable_if<true, T>::type;  // an operand converts to the element's type

template <class T, class Change>
T update_atomically(T* element, Change change) {
  T old, changed;
  __atomic_load(element, &old, __ATOMIC_RELAXED);
  do {
    changed = change(old);
  } while (!__atomic_compare_exchange(element, &old, &changed, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
  return old;
}

namespace api {

#define ADGEN_ATOMIC(name, outcome)                                                                     \
  template <class T>                                                                                    \
  T name(T* element, Same<T> value) {                                                                   \
    return update_atomically(element, [=]([[maybe_unused]] T old) { return static_cast<T>(outcome); }); \
  }
#define ADGEN_ATOMICS(name, outcome) \
  ADGEN_ATOMIC(name, outcome) ADGEN_ATOMIC(name##_block, outcome) ADGEN_ATOMIC(name##_system, outcome)
ADGEN_ATOMICS(atomicAdd, old + value)
ADGEN_ATOMICS(atomicSub, old - value)
ADGEN_ATOMICS(atomicExch, value)
ADGEN_ATOMICS(atomicMin, value < old ? value : old)
ADGEN_ATOMICS(atomicMax, value > old ? value : old)
ADGEN_ATOMICS(atomicAnd, old& value)
ADGEN_ATOMICS(atomicOr, old | value)
ADGEN_ATOMICS(atomicXor, old ^ value)
ADGEN_ATOMICS(atomicInc, old >= value ? 0 : old + 1)
ADGEN_ATOMICS(atomicDec, old == 0 || old > value ? value : old - 1)
#undef ADGEN_ATOMICS
#undef ADGEN_ATOMIC

template <class T>
T atomicCAS(T* element, Same<T> expected, Same<T> value) {
  return update_atomically(element, [=](T old) { return old == expected ? value : old; });
}

}  // namespace api
