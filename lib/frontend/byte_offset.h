// A distance in bytes, in a form that shows which strides divide it.
#pragma once

#include "tree/expr.h"

namespace adgen {

// The size of a type without its padding.
std::uint64_t bytesHeldBy(const TypePtr& type);

class ByteOffset {
 public:
  ByteOffset() = default;
  explicit ByteOffset(std::uint64_t bytes) : constant_(static_cast<std::int64_t>(bytes)) {}
  ByteOffset(const Expr& count, std::uint64_t each) { add(count, static_cast<std::int64_t>(each), false); }

  ByteOffset operator+(const ByteOffset& other) const;
  ByteOffset operator-(const ByteOffset& other) const;
  bool isConstant() const { return terms_.empty(); }
  std::int64_t constant() const { return constant_; }
  // The largest number that is known to divide it; 0 if it is zero.
  std::uint64_t divisor() const;
  // As a count of units, which must divide it on the device.
  Expr in(std::uint64_t unit) const;
  // The same with the source's own sums and products of ints taken apart too.
  ByteOffset expanded() const;
  ByteOffset inOneTerm() const;  // and the constant
  ByteOffset withEachTerm(llvm::function_ref<Expr(const Expr&)> change) const;

  // Takes out whole strides, and returns their number. Leaves what is below one stride, unless `mayOverrun`: then it
  // leaves whatever it would take a division on the device to take out.
  Expr takeStrides(std::uint64_t stride, bool mayOverrun);

 private:
  void add(const Expr& count, std::int64_t each, bool expands);
  ByteOffset take(std::int64_t stride);

  std::vector<std::pair<Expr, std::int64_t>> terms_;  // each a count, of the offset type, and its factor
  std::int64_t constant_ = 0;
};

}  // namespace adgen
