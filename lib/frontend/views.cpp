// Memory that is seen as another type than it was declared with.
//
// A cast, a union's other member or a step off a member gives a view: an address within a region, which is a whole
// variable or all that a pointer parameter points to. Nothing happens until a scalar is loaded or stored there. Then
// the address is followed down through the region's own type to the leaf under it, so every access to those bytes
// meets in one variable. If that leaf has another type, its bits are packed or taken apart.
#include <llvm/ADT/STLExtras.h>

#include <numeric>
#include <ranges>

#include "frontend/builder.h"
#include "frontend/shared_memory.h"
#include "tree/bits.h"

namespace adgen {
namespace {

Place indexed(Place first, const Expr& index) {
  first.indices.back() = index;
  return first;
}

// Scalars and arrays of them, in which a row runs on into the next.
bool isFlat(const TypePtr& type) { return type->isArray() ? isFlat(type->element) : type->isLeaf(); }

// What an untyped pointer is taken to point to, when the kernel uses it as both of these.
TypePtr commonPointee(const TypePtr& known, const TypePtr& also) {
  if (!holdsFloats(also) || sameType(known, also)) return known;
  if (!holdsFloats(known)) return also;
  const TypePtr a = soleFloatOf(known), b = soleFloatOf(also);
  return !a || !b ? known : b->bytes < a->bytes ? b : a;
}

}  // namespace

struct Builder::Leaf {
  Place place;  // its `when` tells whether it is the one
  ByteOffset within;
};

bool isUntyped(const TypePtr& type) { return type->name == "void" || (type->bytes == 1 && !type->isStruct()); }

Place startOfRegion(const Place& place) {
  if (!place.isBehindPointer()) return {place.object, place.object->type};
  Place start = Place{place.object, place.levels.front(), place.path.substr(0, place.path.find("[]"))}.entered();
  start.base = place.base;
  return start;
}

ByteOffset offsetInRegion(const Place& place) {
  if (place.grain) return {place.indices.front(), place.grain};
  ByteOffset offset(place.memberBytes);
  for (const auto& [index, level] : llvm::zip(place.indices, place.levels))
    offset = offset + ByteOffset(index, level->element->bytes);
  return offset;
}

bool isInFlatRegion(const Place& place) { return place.object->isCarved || startOfRegion(place).type->isLeaf(); }

bool shareRegion(const Place& a, const Place& b) {
  return a.object == b.object && startOfRegion(a).path == startOfRegion(b).path;
}

// An address is aligned for its type. But the grain stays as fine as the region's, so that no division is needed.
Place viewAt(const Place& place, const ByteOffset& further, const TypePtr& type) {
  const ByteOffset offset = offsetInRegion(place) + further;
  Place view = startOfRegion(place);
  const std::uint64_t aligned = grainOf(type) ? grainOf(type) : 1;
  view.grain = std::gcd(aligned, offset.isConstant() ? offset.constant() : 0);
  if (!place.object->isCarved) view.grain = std::gcd(view.grain, grainOf(view.type));
  view.type = type;
  view.indices = {offset.in(view.grain)};
  view.when = place.when;
  view.isAdjoint = place.isAdjoint;
  view.parameter = place.parameter;
  return view;
}

void Builder::notePointee(const Place& place, const TypePtr& type) {
  if (!place.isBehindPointer() || place.object->storage != Storage::Parameter || isUntyped(type) ||
      holdsFloats(place.type) || type->bytes == 0)
    return;
  const Place start = startOfRegion(place);
  const std::string name = start.name().substr(0, start.name().size() - 2);
  if (const auto known = findings.pointees.find(name); known != findings.pointees.end()) {
    known->second = commonPointee(known->second, type);
    return;
  }
  const bool carriesFloats =
      holdsFloats(type) && !holdsFloats(start.type) && (isUntyped(start.type) || namesWithRoles.contains(name));
  if (carriesFloats || start.type->name == "void") findings.pointees[name] = type;
}

Place Builder::reinterpreted(const Place& place, const TypePtr& type) {
  return eachOf(place, [&](const Place& one) {
    if (sameType(one.type, type)) return one;
    notePointee(one, type);
    return viewAt(one, {}, type);
  });
}

void Builder::descend(const Place& place, ByteOffset offset, const Place& view, std::vector<Leaf>& found) {
  const TypePtr& type = place.type;
  if (type->isArray()) {
    const Place first = place.entered();
    const Expr strides = offset.takeStrides(first.type->bytes, first.type->isArray() && isFlat(first.type));
    return descend(indexed(first, strides), offset, view, found);
  }
  if (!type->isStruct()) {
    if (type->kind == TypeKind::Opaque) refuseType(type);
    return found.push_back({place, offset});
  }
  for (const Field& field : type->fields) {
    const auto first = static_cast<std::int64_t>(field.offset), size = static_cast<std::int64_t>(field.type->bytes);
    Place part = place.at(field);
    if (offset.isConstant()) {
      if (offset.constant() < first || offset.constant() >= first + size) continue;
    } else {
      const std::uint64_t unit = std::gcd(offset.divisor(), std::gcd(field.offset, field.type->bytes));
      const auto compare = [&](Op op, std::int64_t bytes) {
        return binary(op, offset.in(unit), integerLiteral(bytes / static_cast<std::int64_t>(unit), offsetType()));
      };
      if (field.type->kind == TypeKind::Opaque || (field.type->isLeaf() && view.type->isPointer()) ||
          (field.type->isPointer() && !view.type->isPointer()))
        continue;
      const bool isOneStep = unit == field.type->bytes;
      const Expr isPast = first == 0 ? boolLiteral(true) : compare(Op::GreaterEqual, first);
      const Expr isInside =
          isOneStep ? compare(Op::Equal, first) : binary(Op::And, isPast, compare(Op::Less, first + size));
      if (field.type->bytes < type->bytes) part.when = place.when ? binary(Op::And, place.when, isInside) : isInside;
      notePrivate(place, field);
      descend(part, isOneStep ? ByteOffset() : offset - ByteOffset(field.offset), view, found);
      continue;
    }
    notePrivate(place, field);
    descend(part, offset - ByteOffset(field.offset), view, found);
  }
}

// The member or element that a view is exactly, if that can be told now. Else the view.
Place Builder::named(const Place& view) {
  if (!view.grain || view.object->isCarved || view.object->fixed) return view;
  ByteOffset offset = offsetInRegion(view);
  Place place = startOfRegion(view);
  for (bool isElement = place.isElement(); place.type->bytes != 0; isElement = place.isElement()) {
    if (isElement) place = indexed(place, offset.takeStrides(place.type->bytes, false));
    if (!offset.isConstant() && !place.type->isArray()) return view;
    if (offset.divisor() == 0 && sameType(place.type, view.type)) break;
    const auto field = llvm::find_if(place.type->fields, [&](const Field& own) {
      return offset.constant() >= 0 && static_cast<std::uint64_t>(offset.constant()) - own.offset < own.type->bytes;
    });
    if (place.type->isArray()) {
      place = place.entered();
    } else if (place.type->isStruct() && field != place.type->fields.end()) {
      notePrivate(place, *field);
      offset = offset - ByteOffset(field->offset);
      place = place.at(*field);
    } else {
      return view;
    }
  }
  place.when = view.when;
  place.isAdjoint = view.isAdjoint;
  place.parameter = view.parameter;
  return sameType(place.type, view.type) ? place : view;
}

// None in padding.
std::vector<Builder::Leaf> Builder::leavesUnder(const Place& view) {
  ByteOffset offset = offsetInRegion(view);
  Place start = startOfRegion(view);
  std::vector<Leaf> found;
  if (view.object->isCarved) {
    if (view.type->isPointer())
      refuse("keeping a pointer in shared memory is not supported", "keep an index in its place");
    start = carvedStart(view, findings);
  }
  if (start.type->bytes == 0)
    refuse("adgen can't tell what " + quote(start.name()) + " points to",
           "cast it to a pointer to the data's own type");
  if (start.isElement())
    start = indexed(start, offset.takeStrides(start.type->bytes, start.type->isArray() && isFlat(start.type)));
  start.isAdjoint = view.isAdjoint;
  start.parameter = view.parameter;
  descend(start, offset, view, found);
  for (const Leaf& leaf : found) {
    if (leaf.place.type->isPointer() != view.type->isPointer())
      refuse("this takes a pointer for a number, or a number for a pointer", "pass what it points to as a parameter");
    const bool differs = leaf.place.type->kind != view.type->kind || leaf.place.type->bytes != view.type->bytes;
    // A struct's integer member may be copied along with its floats.
    const bool isCopiedAlong = view.type->isFloat() && leaf.place.type->bytes == view.type->bytes &&
                               leaf.place.type->isInteger() && holdsFloats(view.object->type);
    if (differs && !isCopiedAlong && view.object->root && view.object->root->isShared && !view.object->isCarved)
      findings.carvedArrays.insert(view.object->name);
  }
  return found;
}

std::optional<Place> Builder::settled(const Place& place) {
  std::vector<Place> options;
  for (const Place& option : optionsOf(place)) {
    if (!option.grain) {
      options.push_back(option);
      continue;
    }
    const std::vector<Leaf> leaves = leavesUnder(option);
    if (leaves.empty()) return std::nullopt;
    for (Leaf leaf : leaves) {
      if (leaf.place.type->kind != option.type->kind || leaf.place.type->bytes != option.type->bytes)
        return std::nullopt;
      if (option.when) leaf.place.when = leaf.place.when ? binary(Op::And, option.when, leaf.place.when) : option.when;
      options.push_back(std::move(leaf.place));
    }
  }
  Place chosen = options.back();
  chosen.when = nullptr;
  chosen.alternatives.assign(options.begin(), options.end() - 1);
  return chosen;
}

Value Builder::loadThrough(const Place& view) {
  const TypePtr& type = view.type;
  const auto loadFrom = [&](const Leaf& leaf) -> Value {
    const TypePtr& own = leaf.place.type;
    if (type->isPointer()) {
      Value pointer = load(leaf.place);
      if (pointer.target) pointer.target = reinterpreted(*pointer.target, type->element);
      return pointer;
    }
    if (own->bytes >= type->bytes) {
      if (leaf.within.isConstant() && leaf.within.constant() % static_cast<std::int64_t>(type->bytes) != 0)
        refuse("this " + quote(type->name) + " is not aligned", "copy it with memcpy");
      return {pieceOf(type, own, load(leaf.place).scalar, leaf.within.in(type->bytes), location)};
    }
    std::vector<Expr> pieces;
    for (std::uint64_t at = 0; at < type->bytes; at += own->bytes)
      pieces.push_back(load(viewAt(view, ByteOffset(at), own)).scalar);
    return {packBits(type, own, std::move(pieces), location)};
  };
  Value chosen = zero(type);
  const std::vector<Leaf> leaves = leavesUnder(view);
  for (const Leaf& leaf : leaves | std::views::reverse)
    chosen = &leaf == &leaves.back() ? loadFrom(leaf) : choose(leaf.place.when, loadFrom(leaf), chosen);
  return chosen;
}

void Builder::storeThrough(const Place& view, const Value& value) {
  const TypePtr& type = view.type;
  const auto storeTo = [&](const Leaf& leaf) {
    const TypePtr& own = leaf.place.type;
    if (type->isPointer()) {
      Value pointer = value;
      if (pointer.target) pointer.target = reinterpreted(*pointer.target, own->element);
      return storeParts(leaf.place, pointer);
    }
    const Expr given = cast(value.scalar, arithmeticType(type));
    if (own->bytes == type->bytes) return storeParts(leaf.place, {packBits(own, type, {given}, location)});
    if (own->bytes < type->bytes) {
      Place fixed = view;
      pin(fixed, view.object->name);
      const Expr whole = pin(given, "bits");
      for (std::int64_t position = 0; position * own->bytes < type->bytes; ++position)
        storeParts(viewAt(fixed, ByteOffset(position * own->bytes), own),
                   {pieceOf(own, type, whole, integerLiteral(position), location)});
      return;
    }
    // The neighbours keep their bits, which in memory another thread may be storing.
    if (leaf.place.object->root)
      refuse("this stores a " + quote(type->name) + " into part of a " + quote(own->name) + " of " +
                 quote(leaf.place.object->name),
             "store whole values, or keep these parts in an array of their own type");
    const Expr old = load(leaf.place).scalar, changed = leaf.within.in(type->bytes);
    std::vector<Expr> pieces;
    for (std::int64_t position = 0; position * type->bytes < own->bytes; ++position)
      pieces.push_back(select(binary(Op::Equal, changed, integerLiteral(position, changed->type)), given,
                              pieceOf(type, own, old, integerLiteral(position), location)));
    storeParts(leaf.place, {packBits(own, type, std::move(pieces), location)});
  };
  Block rest;
  const std::vector<Leaf> leaves = leavesUnder(view);
  if (leaves.empty() && type->isFloat() && !isZero(value.scalar) && !view.object->root)
    refuse("this stores a " + quote(type->name) + " in the padding of " + quote(view.object->name),
           "give the struct a member there");
  for (const Leaf& leaf : leaves | std::views::reverse) {
    Block arm = capture([&] { storeTo(leaf); });
    rest = leaf.place.when ? Block{{If{leaf.place.when, std::move(arm), std::move(rest)}, origin}} : std::move(arm);
  }
  emit(std::move(rest));
}

std::vector<Var> Builder::variablesUnder(const Place& view) {
  std::vector<Var> variables;
  for (const Leaf& leaf : leavesUnder(view)) {
    const std::uint64_t step = leaf.place.type->bytes;
    variables.push_back(scalarAt(leaf.place)->var);
    for (std::uint64_t at = step; at < view.type->bytes; at += step)
      llvm::append_range(variables, variablesUnder(viewAt(view, ByteOffset(at), leaf.place.type)));
  }
  return variables;
}

}  // namespace adgen
