#include "frontend/byte_offset.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include <bit>
#include <numeric>

namespace adgen {
namespace {

Expr wide(std::int64_t number) { return integerLiteral(number, offsetType()); }

}  // namespace

std::uint64_t bytesHeldBy(const TypePtr& type) {
  if (type->isArray()) return type->length * bytesHeldBy(type->element);
  if (!type->isStruct()) return type->bytes;
  std::uint64_t bytes = 0;
  for (const Field& field : type->fields) bytes += bytesHeldBy(field.type);
  return bytes;
}

// Signed integers don't overflow, and 64 bits wrap as addresses do.
void ByteOffset::add(const Expr& count, std::int64_t each, bool expands) {
  if (each == 0) return;
  if (const auto known = expands || plainValue(count) ? constantOf(count) : std::nullopt) {
    constant_ += *known * each;
    return;
  }
  const auto& operands = count->operands;
  const bool isWide = count->type->bytes == offsetType()->bytes;
  if (isWide || (expands && count->type->isSigned)) {
    if (count->is(Op::Add) || count->is(Op::Subtract)) {
      add(operands[0], each, expands);
      return add(operands[1], count->is(Op::Add) ? each : -each, expands);
    }
    if (count->is(Op::Negate)) return add(operands[0], -each, expands);
    for (std::size_t side = 0; count->is(Op::Multiply) && side < 2; ++side)
      if (const auto factor = expands || plainValue(operands[side]) ? constantOf(operands[side]) : std::nullopt)
        return add(operands[1 - side], each * *factor, expands);
    if (isWide && count->is(ExprKind::Cast) && operands[0]->type->isInteger() && !operands[0]->type->isEnum)
      return add(operands[0], each, expands);
  }
  const Expr term = cast(count, offsetType());
  const auto same = llvm::find_if(terms_, [&](const auto& known) { return equal(known.first, term); });
  if (same == terms_.end())
    terms_.emplace_back(term, each);
  else if (same->second == -each)
    terms_.erase(same);
  else
    same->second += each;
}

ByteOffset ByteOffset::operator+(const ByteOffset& other) const {
  ByteOffset sum = *this;
  for (const auto& [count, each] : other.terms_) sum.add(count, each, false);
  sum.constant_ += other.constant_;
  return sum;
}

ByteOffset ByteOffset::operator-(const ByteOffset& other) const {
  ByteOffset negative = other;
  for (auto& [count, each] : negative.terms_) each = -each;
  negative.constant_ = -negative.constant_;
  return *this + negative;
}

std::uint64_t ByteOffset::divisor() const {
  std::int64_t common = std::abs(constant_);
  for (const auto& [count, each] : terms_) common = std::gcd(common, each);
  return common;
}

ByteOffset ByteOffset::expanded() const {
  ByteOffset result;
  for (const auto& [count, each] : terms_) result.add(count, each, true);
  result.constant_ += constant_;
  return result;
}

ByteOffset ByteOffset::inOneTerm() const {
  if (terms_.size() < 2) return *this;
  ByteOffset result = *this;
  result.constant_ = 0;
  const std::uint64_t common = result.divisor();
  result.terms_ = {{result.in(common), static_cast<std::int64_t>(common)}};
  result.constant_ = constant_;
  return result;
}

ByteOffset ByteOffset::withEachTerm(llvm::function_ref<Expr(const Expr&)> change) const {
  ByteOffset result = *this;
  for (auto& [count, each] : result.terms_) count = change(count);
  return result;
}

// The terms that are multiples of the stride, and as much of the constant as is.
ByteOffset ByteOffset::take(std::int64_t stride) {
  ByteOffset taken;
  std::erase_if(terms_, [&](const auto& term) {
    if (term.second % stride == 0) taken.terms_.push_back(term);
    return term.second % stride == 0;
  });
  taken.constant_ = stride * (terms_.empty() ? llvm::divideFloorSigned(constant_, stride)
                                             : std::max<std::int64_t>(constant_ / stride, 0));
  constant_ -= taken.constant_;
  return taken;
}

Expr ByteOffset::in(std::uint64_t unit) const {
  const auto size = static_cast<std::int64_t>(unit);
  ByteOffset rest = *this;
  const ByteOffset whole = rest.take(size);
  Expr sum = wide(0);
  const auto append = [&](const Expr& count, std::int64_t factor) {
    const bool subtracts = factor < 0 && !isZero(sum);
    sum = binary(subtracts ? Op::Subtract : Op::Add, sum,
                 binary(Op::Multiply, count, wide(subtracts ? -factor : factor)));
  };
  for (const auto& [count, each] : whole.terms_) append(count, each / size);
  if (const std::uint64_t fine = std::gcd(rest.divisor(), unit); rest.divisor() != 0)
    append(binary(Op::Divide, rest.in(fine), wide(static_cast<std::int64_t>(unit / fine))), 1);
  append(wide(1), whole.constant_ / size);
  return sum;
}

Expr ByteOffset::takeStrides(std::uint64_t stride, bool mayOverrun) {
  const auto size = static_cast<std::int64_t>(stride);
  if (ByteOffset trial = *this; !mayOverrun) {
    trial.take(size);
    if (!trial.isConstant()) *this = expanded();
  }
  Expr strides = take(size).in(stride);
  if (isConstant() || mayOverrun) return strides;
  // The rest may be negative, so the division must round down.
  const std::uint64_t unit = std::gcd(divisor(), stride), units = stride / unit;
  const Expr rest = in(unit), each = wide(static_cast<std::int64_t>(units));
  const bool isPowerOfTwo = std::has_single_bit(units);
  const Expr within = isPowerOfTwo
                          ? binary(Op::BitAnd, rest, binary(Op::Subtract, each, wide(1)))
                          : binary(Op::Remainder, binary(Op::Add, binary(Op::Remainder, rest, each), each), each);
  *this = ByteOffset(within, unit);
  return binary(Op::Add, strides,
                isPowerOfTwo ? binary(Op::ShiftRight, rest, integerLiteral(std::countr_zero(units)))
                             : binary(Op::Divide, binary(Op::Subtract, rest, within), each));
}

}  // namespace adgen
