#include "frontend/shared_memory.h"

#include <llvm/ADT/STLExtras.h>

#include <numeric>

#include "tree/uses.h"

namespace adgen {
namespace {

constexpr std::uint64_t kAlignment = 16;

// The size of the smallest scalar in it; 0 for void.
std::uint64_t grainOf(const TypePtr& type) {
  if (type->isArray()) return grainOf(type->element);
  std::uint64_t grain = type->bytes;
  for (const Field& field : type->fields) grain = std::gcd(grain, grainOf(field.type));
  return grain;
}

Expr scaled(const Expr& index, Op op, std::uint64_t factor) {
  return factor == 1
             ? index
             : binary(op, cast(index, offsetType()), integerLiteral(static_cast<std::int64_t>(factor), offsetType()));
}

}  // namespace

Place sharedVariable(const std::string& name, const TypePtr& type) {
  const auto root = std::make_shared<const Root>(Root{name, type->isArray() ? type : arrayOf(type, 1), true});
  const Place whole = Builder::external(root, Storage::Memory);
  return type->isArray() ? whole : Builder::firstElement(whole);
}

Place carvedMemory(const std::string& name, std::optional<std::uint64_t> bytes) {
  const TypePtr byte = integerType("char", 1, true);
  const auto root = std::make_shared<const Root>(Root{name, bytes ? arrayOf(byte, *bytes) : pointerTo(byte), true});
  Place start = Builder::firstElement(Builder::external(root, Storage::Memory));
  start.levels = {arrayOf(byte, 1)};  // it is never null
  start.grain = kAlignment;
  return start;
}

// The division is exact, since the address must be aligned for its new type.
Place recarved(Place place, const TypePtr& type) {
  if (const std::uint64_t grain = grainOf(type)) {
    Expr& index = place.indices.back();
    index = grain < place.grain ? scaled(index, Op::Multiply, place.grain / grain)
                                : scaled(index, Op::Divide, grain / place.grain);
    place.grain = grain;
  }
  place.type = type;
  return place;
}

Place carvedAt(Place place, const Expr& count, std::uint64_t bytes, const TypePtr& type) {
  const Expr steps = scaled(count, Op::Multiply, bytes / place.grain);
  Expr& index = place.indices.back();
  index = isZero(index) ? steps : binary(Op::Add, cast(index, offsetType()), cast(steps, offsetType()));
  return recarved(std::move(place), type);
}

Expr carvedScalarAt(const Place& place) {
  Object& object = *place.object;
  const TypePtr type = arithmeticType(place.type);
  Var& view = object.scalars[type->name];
  if (!view) {
    std::string name = object.scalars.size() == 1 ? object.name : object.name + "_" + type->name;
    std::ranges::replace(name, ' ', '_');
    const TypePtr& whole = object.root->type;
    Variable made =
        *makeShared(name, whole->isPointer() ? pointerTo(type) : arrayOf(type, whole->length / type->bytes));
    made.root = std::make_shared<const Root>(
        Root{.name = name, .type = made.root->type, .isShared = true, .carvedFrom = object.name});
    view = makeVariable(std::move(made));
  }
  return refTo(view, place.indices);
}

void refusePunning(const Object& carved, const Block& body) {
  if (carved.scalars.size() < 2) return;
  VarSet read;
  forEachStmt(body, [&](const Stmt& stmt) { addOwnReads(stmt, read); });
  const VarSet written = writesOf(body);
  forEachStmt(body, [&](const Stmt& stmt) {
    for (const auto& [type, view] : carved.scalars)
      if (read.contains(view) != written.contains(view) && !isCompound(stmt) && mentionsOf(stmt).contains(view))
        refuse(stmt.origin->location,
               quote(carved.name) + " is " + (read.contains(view) ? "read" : "written") + " as " + quote(type) +
                   " here, but " + (read.contains(view) ? "written" : "read") +
                   " only as other types, which would hide a derivative",
               "read each part of it as the type that it was stored as");
  });
}

}  // namespace adgen
