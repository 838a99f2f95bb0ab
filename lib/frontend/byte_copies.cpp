// memcpy and memset, as loads and stores of the widest type that fits.
#include <llvm/ADT/STLExtras.h>

#include <numeric>

#include "frontend/builder.h"

namespace adgen {
namespace {

constexpr std::int64_t kLongestUnrolledCopy = 32;  // in elements

const TypePtr& byteType() {
  static const TypePtr type = integerType("unsigned char", 1, false);
  return type;
}

// The first of the types, or of their scalars, that memory can be copied in. Unlike a load, memcpy needs no alignment.
TypePtr unitFor(std::initializer_list<Place> sides, const Expr& bytes) {
  std::vector<TypePtr> candidates;
  for (const Place& side : sides)
    candidates.push_back(innermostElement(side.type)->isPointer() ? side.type : innermostElement(side.type));
  for (const Place& side : sides) candidates.push_back(soleFloatOf(side.type));
  for (const Place& side : sides) candidates.push_back(soleFloatOf(startOfRegion(side).type));
  for (const TypePtr& type : candidates) {
    if (!type || isUntyped(type) || type->bytes == 0) continue;
    const auto isOwn = [&](const Place& side) { return sameType(innermostElement(side.type), type); };
    if (bytesHeldBy(type) != type->bytes && !llvm::all_of(sides, isOwn)) continue;
    const auto isAligned = [&](const Place& option) {
      return offsetInRegion(option).expanded().divisor() %
                 std::gcd(grainOf(type), grainOf(startOfRegion(option).type)) ==
             0;
    };
    if (ByteOffset(bytes, 1).expanded().divisor() % type->bytes == 0 &&
        llvm::all_of(sides, [&](const Place& side) { return llvm::all_of(optionsOf(side), isAligned); }))
      return type;
  }
  return byteType();
}

// Bytes run on from one member into the next.
Place bytesFrom(const Place& start, const TypePtr& unit) {
  return eachOf(start, [&](const Place& one) { return viewAt(one, {}, unit); });
}

}  // namespace

void Builder::repeat(const Expr& bytes, const TypePtr& unit, llvm::function_ref<void(const Expr&)> build) {
  const Expr count = pin(ByteOffset(bytes, 1).expanded().in(unit->bytes), "count");
  if (const std::optional<std::int64_t> known = constantOf(count); known && *known <= kLongestUnrolledCopy) {
    for (std::int64_t position = 0; position < *known; ++position) build(integerLiteral(position));
    return;
  }
  const Expr position = refTo(makeLocal("copied", offsetType())), one = integerLiteral(1, offsetType());
  emit(Declare{position->var, literal(0, offsetType())});
  emit(Loop{.condition = binary(Op::Less, position, count), .body = captureTrips([&] {
                                                              build(position);
                                                              emit(Assign{position, binary(Op::Add, position, one)});
                                                            })});
}

void Builder::copyBytes(const Place& to, const Place& from, const Expr& bytes) {
  for (const auto& [side, other] : {std::pair(to, from), {from, to}}) notePointee(side, innermostElement(other.type));
  const TypePtr unit = unitFor({to, from}, bytes);
  Place target = bytesFrom(to, unit), source = bytesFrom(from, unit);
  pin(target, "to");
  pin(source, "from");
  repeat(bytes, unit, [&](const Expr& position) { store(advance(target, position), load(advance(source, position))); });
}

void Builder::fillBytes(const Place& to, const Expr& byte, const Expr& bytes) {
  const TypePtr unit = isZero(byte) ? unitFor({to}, bytes) : byteType();
  const Value each = isZero(byte) ? zero(unit) : Value{pin(cast(byte, unit), "byte")};
  Place target = bytesFrom(to, unit);
  pin(target, "to");
  repeat(bytes, unit, [&](const Expr& position) { store(advance(target, position), each); });
}

}  // namespace adgen
