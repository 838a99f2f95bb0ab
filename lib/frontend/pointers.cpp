// Pointers, and places that are chosen at run time.
#include <llvm/ADT/STLExtras.h>

#include <numeric>
#include <ranges>

#include "frontend/builder.h"
#include "tree/lists.h"
#include "tree/walk.h"

namespace adgen {
namespace {

constexpr std::size_t kDeepestTarget = 4;  // levels of arrays, for a pointer whose first target has no more

std::optional<Place> choosePlace(const Expr& condition, const std::optional<Place>& then,
                                 const std::optional<Place>& otherwise) {
  if (then && otherwise && then->alternatives.empty() && otherwise->alternatives.empty() &&
      then->hasSameBase(*otherwise)) {
    Place both = *then;
    for (const auto& [index, other] : llvm::zip(both.indices, otherwise->indices))
      index = select(condition, cast(index, offsetType()), cast(other, offsetType()));
    if (both.base && !equal(both.base, otherwise->base))
      both.base = select(condition, both.base, convertAddress(otherwise->base, both.base->type->pointer));
    return both;
  }
  std::vector<Place> options;
  for (const auto& [side, holds] : {std::pair(then, condition), {otherwise, unary(Op::Not, condition)}}) {
    if (!side) continue;
    for (Place& option : optionsOf(*side)) {
      option.when = option.when ? binary(Op::And, holds, option.when) : holds;
      for (Expr& index : option.indices)
        if (!index->operands.empty()) index = select(holds, index, literal(0, index->type));
      options.push_back(std::move(option));
    }
  }
  if (options.empty()) return std::nullopt;
  Place chosen = std::move(options.back());
  options.pop_back();
  chosen.alternatives = std::move(options);
  chosen.when = nullptr;
  return chosen;
}

Expr madeNull(const Value& pointer) { return pointer.nullWhen ? pointer.nullWhen : boolLiteral(!pointer.target); }

Expr selectLogically(const Expr& condition, const Expr& then, const Expr& otherwise) {
  if (equal(then, otherwise)) return then;
  return binary(Op::Or, binary(Op::And, condition, then), binary(Op::And, unary(Op::Not, condition), otherwise));
}

// What `valueOf` gives for whichever option is chosen.
Expr selectOver(const Place& place, llvm::function_ref<Expr(const Place&)> valueOf) {
  Expr chosen;
  for (const Place& option : optionsOf(place) | std::views::reverse) {
    const Expr value = valueOf(option);
    chosen = !chosen || equal(value, chosen) ? value : select(option.when, value, chosen);
  }
  return chosen;
}

Expr offsetOf(const Value& pointer, std::size_t level) {
  const auto offsetIn = [&](const Place& one) {
    return cast(level < one.indices.size() ? one.indices[level] : integerLiteral(0), offsetType());
  };
  return pointer.target ? selectOver(*pointer.target, offsetIn) : integerLiteral(0, offsetType());
}

std::size_t depthOf(const Value& pointer) {
  std::size_t depth = 0;
  if (pointer.target)
    for (const Place& option : optionsOf(*pointer.target)) depth = std::max(depth, option.indices.size());
  return depth;
}

// Whether the place is in what a pointer parameter points to.
bool isPassed(const Place& target) {
  return target.isBehindPointer() && !target.object->root->isReference && target.object->storage == Storage::Parameter;
}

Expr passedPointerTo(const Place& target) {
  const std::string path = target.path.substr(0, target.path.find('['));
  Var& address = target.object->scalars[path];
  if (!address)
    address = makeVariable(
        {.type = opaqueType("pointer"), .storage = Storage::Parameter, .root = target.object->root, .path = path});
  return refTo(address);
}

Expr isNullParameter(const Place& target) {
  static const Expr kNull = verbatim("nullptr", opaqueType("pointer"));
  if (target.base) return binary(Op::Equal, target.base, literal(0, target.base->type));
  return isPassed(target) ? binary(Op::Equal, passedPointerTo(target), kNull) : boolLiteral(false);
}

bool isSimplyIndexed(const Place& a, const Place& b) {
  return a.hasSameBase(b) && a.isElement() && a.indices.size() == 1;
}

}  // namespace

std::vector<Place> optionsOf(Place place) {
  std::vector<Place> options = std::exchange(place.alternatives, {});
  place.when = nullptr;
  options.push_back(std::move(place));
  return options;
}

Place eachOf(Place place, llvm::function_ref<Place(Place)> change) {
  std::vector<Place> alternatives = std::exchange(place.alternatives, {});
  for (Place& alternative : alternatives) alternative = change(std::move(alternative));
  place = change(std::move(place));
  place.alternatives = std::move(alternatives);
  return place;
}

Place retyped(Place place, const TypePtr& type) {
  place.type = type;
  for (Place& alternative : place.alternatives) alternative.type = type;
  return place;
}

Value choose(const Expr& condition, Value then, const Value& otherwise) {
  if (then.scalar) return {select(condition, then.scalar, otherwise.scalar)};
  for (const auto& [part, other] : llvm::zip(then.parts, otherwise.parts)) part = choose(condition, part, other);
  if (!then.target && !otherwise.target) return then;
  const Expr nullWhen = selectLogically(condition, madeNull(then), madeNull(otherwise));
  return {.target = choosePlace(condition, then.target, otherwise.target),
          .nullWhen = isZero(nullWhen) ? nullptr : nullWhen};
}

// Tidying removes the variables that turn out not to be needed.
void Builder::declarePointer(const Place& place, const std::string& name, Standing standing, const Value* value) {
  if (!place.indices.empty()) refuse("a long array of pointers is not supported", "keep indices in their place");
  PointerSlot& slot = place.object->pointers[place.path];
  const Value start = value ? *value : Value{};
  while (slot.offsets.size() < std::max(kDeepestTarget, depthOf(start))) {
    const Expr offset = offsetOf(start, slot.offsets.size());
    emit(Declare{slot.offsets.emplace_back(makeLocal(name + "_offset", offsetType(), Standing::Temporary)), offset});
  }
  if (isOnHost) {
    slot.base = makeLocal(name, addressType(place.type), standing);
    emit(Declare{slot.base, baseOf(start, place.type)});
  }
  slot.choice = makeLocal(name + "_choice", intType(), Standing::Temporary);
  emit(Declare{slot.choice, value ? admit(place, start) : integerLiteral(0)});
}

// Adds the value's targets to the pointer's, and returns the choice that stands for it.
Expr Builder::admit(const Place& pointer, const Value& value) {
  PointerSlot& slot = pointer.object->pointers.at(pointer.path);
  const auto widen = [&] { oldestWidened_ = std::min(oldestWidened_, pointer.object->age); };
  if (!isZero(madeNull(value)) && !std::exchange(slot.mayBeNull, true)) widen();
  const auto positionOf = [&](const Place& one) {
    auto known = llvm::find_if(slot.targets, [&](const Place& target) { return target.hasSameBase(one); });
    if (known == slot.targets.end()) {
      if (one.indices.size() > slot.offsets.size())
        refuse("this pointer's target is nested too deeply in arrays", "initialise a new pointer with it");
      known = slot.targets.insert(known, one);
      for (const auto& [index, offset] : llvm::zip(known->indices, slot.offsets)) index = refTo(offset);
      if (known->base) known->base = refTo(slot.base);
      widen();
    }
    return integerLiteral(known - slot.targets.begin());
  };
  const Expr choice = value.target ? selectOver(*value.target, positionOf) : nullptr;
  // Every later use of the pointer mentions all of its targets, which must be in scope there.
  for (const Place& target : slot.targets)
    if (slot.targets.size() > 1 && target.object->age > pointer.object->age)
      refuse(quote(pointer.object->name) + " points to several things, and is declared before " +
                 quote(target.object->name),
             "declare the pointer after what it points to");
  return select(madeNull(value), integerLiteral(-1), choice);
}

Value Builder::loadPointer(const Place& place) {
  if (place.object->root) {
    if (place.object->storage != Storage::Parameter || !place.indices.empty())
      refuse("a pointer that is read from memory or from an array is not supported: it could point into any array",
             "pass the array that it points to as a parameter");
    if (isOnHost) return {.target = regionBehind(place)};
    const auto pointee = findings.pointees.find(place.name());
    if (pointee == findings.pointees.end()) return {.target = place.entered()};
    return {.target = viewAt(retyped(place, pointerTo(pointee->second)).entered(), {}, place.type->element)};
  }
  const PointerSlot& slot = place.object->pointers.at(place.path);
  if (slot.targets.empty() && !slot.mayBeNull && !isOnHost)
    refuse(quote(place.object->name) + " is used before it points anywhere", "initialise it");
  const auto isChosen = [&](std::int64_t position) {
    return binary(Op::Equal, refTo(slot.choice), integerLiteral(position));
  };
  if (slot.targets.empty()) return {};
  Place target = slot.targets.back();
  target.when = nullptr;
  for (const Place& earlier : llvm::drop_end(slot.targets)) {
    const Expr when = isChosen(std::ssize(target.alternatives));
    target.alternatives.emplace_back(earlier).when = when;
  }
  // A null pointer's base is null.
  const bool hasBase = llvm::all_of(slot.targets, [](const Place& one) { return one.base != nullptr; });
  return {.target = std::move(target), .nullWhen = slot.mayBeNull && !hasBase ? isChosen(-1) : nullptr};
}

void Builder::storePointer(const Place& place, Value value) {
  if (place.object->root) refuse("storing a pointer in memory is not supported", "store an index in its place");
  const PointerSlot& slot = place.object->pointers.at(place.path);
  if (depthOf(value) > 1) pin(value, place.object->name);
  const Expr choice = pin(admit(place, value), place.object->name + "_choice");
  const Expr base = slot.base ? pin(baseOf(value, place.type), place.object->name) : nullptr;
  for (std::size_t level = 0; level < depthOf(value); ++level)
    emit(Assign{refTo(slot.offsets[level]), offsetOf(value, level)});
  if (base && !value.target) emit(Assign{refTo(slot.offsets.front()), literal(0, offsetType())});
  if (base) emit(Assign{refTo(slot.base), base});
  emit(Assign{refTo(slot.choice), choice});
}

Block Builder::captureTrips(llvm::function_ref<void()> build) {
  const unsigned outside = locals_;
  for (unsigned widened = oldestWidened_;; widened = std::min(widened, oldestWidened_)) {
    oldestWidened_ = outside + 1;
    Block body = capture(build);
    if (oldestWidened_ <= outside) continue;
    oldestWidened_ = widened;
    return body;
  }
}

bool Builder::pointsIntoItself(const Place& place) {
  return llvm::any_of(llvm::make_second_range(place.object->pointers), [&](const PointerSlot& slot) {
    return std::ranges::count(slot.targets, place.object, &Place::object) > 0;
  });
}

Expr Builder::isNull(const Value& pointer) {
  return pointer.target ? binary(Op::Or, madeNull(pointer), selectOver(*pointer.target, isNullParameter))
                        : boolLiteral(!pointer.function);
}

Expr Builder::relate(Op op, const Value& a, const Value& b) const {
  const bool isEquality = op == Op::Equal || op == Op::NotEqual;
  if (isEquality && (a.function || b.function)) return boolLiteral((a.function == b.function) == (op == Op::Equal));
  if (isEquality && (!a.target || !b.target)) {
    const Expr areNull = isNull(a.target ? a : b);
    return op == Op::Equal ? areNull : unary(Op::Not, areNull);
  }
  if (const TypePtr type = a.target ? pointerTo(a.target->type, true) : nullptr;
      !regionsOf(a).empty() && !regionsOf(b).empty())
    return op == Op::Subtract ? spelledAs({"((", ") - (", "))"}, {addressIn(a, type), addressIn(b, type)}, offsetType())
                              : binary(op, addressOf(a), addressOf(b));
  if (a.target && b.target && !a.nullWhen && !b.nullWhen && a.target->alternatives.empty() &&
      b.target->alternatives.empty()) {
    const Place &first = *a.target, &second = *b.target;
    if (first.object != second.object && (first.object->isStandIn || second.object->isStandIn))
      refuse("a supplied adjoint gets copies of what the function writes, so their addresses say nothing",
             "leave the test out: its inputs hold their old values even if the function worked in place");
    if (isSimplyIndexed(first, second))
      return binary(op, cast(first.indices[0], offsetType()), cast(second.indices[0], offsetType()));
    if (shareRegion(first, second)) {
      const std::uint64_t each = std::max<std::uint64_t>(first.type->bytes, 1);
      const ByteOffset left = offsetInRegion(first), right = offsetInRegion(second);
      if (op == Op::Subtract) return (left - right).in(each);
      const std::uint64_t unit = std::gcd(each, std::gcd(left.divisor(), right.divisor()));
      return binary(op, left.in(unit), right.in(unit));
    }
    if (isEquality && (!first.object->root || !second.object->root)) return boolLiteral(op == Op::NotEqual);
  }
  if (op == Op::Subtract)
    refuse("subtracting pointers into different arrays is not supported",
           "work it out on the host and pass the result as a parameter");
  return binary(op, addressOf(a), addressOf(b));
}

Expr Builder::addressOf(const Value& pointer) const {
  Expr null = integerLiteral(0, offsetType());
  if (!pointer.target) return null;
  static const auto kAsNumber = std::make_shared<const Callee>(Callee{.name = "reinterpret_cast<long long>"});
  if (!regionsOf(pointer).empty())
    return call(kAsNumber, {addressIn(pointer, pointerTo(pointer.target->type, true))}, offsetType());
  const Expr address = selectOver(*pointer.target, [&](const Place& one) {
    if (!isPassed(one))
      refuse("this needs the address of " + quote(one.object->name) + ", which lies elsewhere in the adjoint",
             "work with indices, or with pointers that the kernel is passed");
    return binary(Op::Add, call(kAsNumber, {passedPointerTo(one)}, offsetType()), offsetInRegion(one).in(1));
  });
  return select(madeNull(pointer), null, address);
}

}  // namespace adgen
