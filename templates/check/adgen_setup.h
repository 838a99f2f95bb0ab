// How the expressions of a `check` line, compiled as host code, hand their values to adgen.
#pragma once

#include "adgen_call.h"

namespace adgen_check {

// `clause` numbers the expression; adgen knows what it sets.
class Setup {
 public:
  virtual void setNumber(int clause, double value) = 0;  // part of the launch
  virtual void setSize(int clause, double count, Size elementBytes) = 0;
  virtual void setParameter(int parameter, const void* value, Size bytes) = 0;
  virtual long long count(int clause) = 0;  // of the array that is being filled
  virtual void* elements(int clause) = 0;
  virtual double random(double low, double high) = 0;
  // The floating-point members of the struct that is being set.
  virtual int members(int clause) = 0;
  virtual void setMember(int clause, int member, void* whole, double value) = 0;
  // __int_as_float in the `fill` of an array's element.
  virtual float hideInteger(int clause, long long element, unsigned bits) = 0;

  int current = -1;  // the clause under way, in case it crashes

 protected:
  ~Setup() = default;
};

#ifdef __CUDA__

// A zeroed T, whatever constructors it has.
template <class T>
struct Zeroed {
  alignas(T) char bytes[sizeof(T)] = {};
  T& get() { return *reinterpret_cast<T*>(bytes); }
};

// Sets `target`, or each of its elements, to value(position).
template <class T, class Value>
void set(Setup& setup, int clause, T& target, Value value) {
  using Element = __remove_cv(__remove_all_extents(T));
  using Result = decltype(value(0));
  setup.current = clause;
  for (Size position = 0; position < sizeof(T) / sizeof(Element); ++position) {
    Element* element = (Element*)&target + position;
    if constexpr (__is_arithmetic(Result) && __is_class(Element) && !__is_convertible(Result, Element)) {
      for (int member = 0; member < setup.members(clause); ++member)
        setup.setMember(clause, member, element, value(position));
    } else if constexpr (__is_floating_point(Result) && (__is_integral(Element) || __is_enum(Element))) {
      *element = static_cast<Element>(static_cast<long long>(__builtin_floor(value(position))));
    } else {
      const Element made = static_cast<Element>(value(position));
      __builtin_memcpy((void*)element, (const void*)&made, sizeof made);
    }
  }
}

#endif

}  // namespace adgen_check
