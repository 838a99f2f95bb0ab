#include "frontend/builder.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>

#include "frontend/shared_memory.h"
#include "tree/walk.h"

namespace adgen {
namespace {

// An array that is copied or initialised as a whole becomes a statement for each element.
constexpr std::uint64_t kMostElementsAsValue = 4096;

TypePtr variableType(const Place& place, TypePtr scalar) {
  for (const TypePtr& level : llvm::reverse(place.levels))
    scalar = level->isPointer() ? pointerTo(scalar) : arrayOf(scalar, level->length);
  return scalar;
}

bool isBehindPointer(const Place& place) { return std::ranges::any_of(place.levels, &Type::isPointer); }

Place enter(Place place, const TypePtr& level) {
  place.path += "[]";
  place.indices.push_back(integerLiteral(0));
  place.levels.push_back(level);
  place.type = level->element;
  return place;
}

Place fieldOf(Place place, const Field& field) {
  if (place.grain) return carvedAt(place, integerLiteral(1), field.offset, field.type);
  place.path += "." + field.name;
  place.type = field.type;
  return place;
}

// "p.x[].mass" gives "p_x_mass".
std::string identifierFor(const Place& place) {
  std::string name = place.object->name.substr(place.object->name.rfind(':') + 1) + place.path;
  std::erase_if(name, [](char c) { return c == '[' || c == ']'; });
  std::ranges::replace(name, '.', '_');
  return name;
}

}  // namespace

void Builder::refuse(std::string message, std::string remedy) const {
  adgen::refuse(location, std::move(message), std::move(remedy));
}

void Builder::refuseType(const TypePtr& type) const {
  refuse("values of type " + quote(spell(type)) + " are not supported",
         "use float, double, integers, the CUDA vector types, or structs of these without unions or bit-fields");
}

void Builder::emit(decltype(Stmt::node) node) { block_->push_back({std::move(node), origin}); }

void Builder::emit(Block block) { append(*block_, std::move(block)); }

Block Builder::capture(llvm::function_ref<void()> build) {
  Block captured;
  const llvm::SaveAndRestore into(block_, &captured);
  build();
  return captured;
}

Place Builder::external(const RootPtr& root, Storage storage) {
  return {std::make_shared<Object>(Object{.name = root->name, .root = root, .storage = storage}), root->type};
}

Place Builder::declare(const std::string& name, const TypePtr& type, Standing standing, const Value* value) {
  const Place place{std::make_shared<Object>(Object{.name = name, .inactive = inactive}), type};
  declareParts(place, name, standing, value);
  return place;
}

void Builder::declareParts(const Place& place, const std::string& name, Standing standing, const Value* value) {
  const TypePtr& type = place.type;
  if (type->isScalar()) {
    const TypePtr scalar = arithmeticType(type);
    const Var var = makeLocal(name, variableType(place, scalar), standing);
    place.object->scalars[place.path] = var;
    emit(Declare{var, value ? stored(place, cast(value->scalar, scalar)) : literal(0, scalar)});
  } else if (type->isStruct()) {
    const std::string prefix = name == "d" ? name : name + "_";  // d_x would read as an adjoint
    for (std::size_t i = 0; i < type->fields.size(); ++i)
      declareParts(fieldOf(place, type->fields[i]), prefix + type->fields[i].name, standing,
                   value ? &value->parts[i] : nullptr);
  } else if (type->isArray()) {
    declareParts(firstElement(place), name, Standing::Named, nullptr);
    if (!value) return;
    const std::vector<Place> elements = partsOf(place);
    for (std::size_t i = 0; i < elements.size(); ++i)
      if (const Value& part = value->parts[i]; !part.scalar || !isZero(part.scalar)) storeParts(elements[i], part);
  } else if (type->isPointer()) {
    declarePointer(place, name, value);
  } else {
    refuseType(type);
  }
}

void Builder::declarePointer(const Place& place, const std::string& name, const Value* value) {
  if (!place.indices.empty()) refuse("arrays of pointers are not supported", "give each pointer a variable of its own");
  PointerSlot& slot = place.object->pointers[place.path];
  const auto declareOffset = [&](const Expr& start) {
    Var offset = makeLocal(name + "_offset", offsetType(), Standing::Temporary);
    emit(Declare{offset, cast(start, offsetType())});
    return offset;
  };
  if (!value) {
    slot.spareOffset = declareOffset(integerLiteral(0));
    return;
  }
  slot.isBound = true;
  slot.target = value->target;
  if (slot.target)
    for (Expr& index : slot.target->indices) index = refTo(declareOffset(index));
}

Place Builder::member(const Place& whole, const std::string& name) const {
  const auto field = std::ranges::find(whole.type->fields, name, &Field::name);
  if (field == whole.type->fields.end()) refuseType(whole.type);
  if (!field->isPublic && whole.object->root && !whole.object->root->isShared)
    refuse("the adjoint can't reach the private member " + quote(name) + " of " + quote(whole.object->name),
           "make it public, or pass the data to the kernel as plain parameters");
  return fieldOf(whole, *field);
}

Place Builder::firstElement(const Place& array) {
  return array.grain ? recarved(array, array.type->element) : enter(array, array.type);
}

Place Builder::advance(Place place, const Expr& elements) const {
  if (isZero(elements)) return place;
  if (place.grain) return carvedAt(place, elements, place.type->bytes, place.type);
  if (!place.isElement())
    refuse("this pointer steps away from " + quote(place.object->name + place.path) + ", which is no array",
           "name each member or variable directly, or keep the values in an array");
  // Pointer arithmetic is exact, where the sum of two ints could overflow.
  Expr& index = place.indices.back();
  index = isZero(index) ? elements : binary(Op::Add, cast(index, offsetType()), cast(elements, offsetType()));
  return place;
}

std::vector<Place> Builder::partsOf(const Place& whole) const {
  std::vector<Place> parts;
  for (const Field& field : whole.type->fields) parts.push_back(member(whole, field.name));
  if (whole.type->length > kMostElementsAsValue)
    refuse("an array of " + std::to_string(whole.type->length) + " elements is copied or initialised as a whole",
           "pass it by reference, or fill it in a loop");
  for (std::uint64_t i = 0; i < whole.type->length; ++i)
    parts.push_back(advance(firstElement(whole), integerLiteral(static_cast<std::int64_t>(i))));
  return parts;
}

Expr Builder::scalarAt(const Place& place) {
  if (!place.type->isScalar()) refuseType(place.type);
  if (place.grain) return carvedScalarAt(place);
  Object& object = *place.object;
  Var& var = object.scalars[place.path];
  if (!var && object.root && object.root->isShared)
    var = makeShared(identifierFor(place), variableType(place, arithmeticType(place.type)));
  if (!var)
    var = makeVariable({.name = identifierFor(place),
                        .type = variableType(place, place.type),
                        .storage = isBehindPointer(place) ? Storage::Memory : object.storage,
                        .root = object.root,
                        .path = place.path});
  return refTo(var, place.indices);
}

std::vector<Var> Builder::variablesAt(const Place& place) {
  if (place.type->isArray()) return variablesAt(firstElement(place));
  if (!place.type->isStruct()) return {scalarAt(place)->var};
  std::vector<Var> variables;
  for (const Place& part : partsOf(place)) llvm::append_range(variables, variablesAt(part));
  return variables;
}

Value Builder::load(const Place& place) {
  if (place.type->isPointer()) return loadPointer(place);
  if (!place.type->isStruct() && !place.type->isArray()) return {cast(scalarAt(place), arithmeticType(place.type))};
  Value whole;
  for (const Place& part : partsOf(place)) whole.parts.push_back(load(part));
  return whole;
}

Value Builder::loadPointer(const Place& place) const {
  if (!place.object->root) {
    const PointerSlot& slot = place.object->pointers.at(place.path);
    if (!slot.isBound) refuse(quote(place.object->name) + " is used before it points anywhere", "initialise it");
    return {.target = slot.target};
  }
  if (place.object->storage != Storage::Parameter || !place.indices.empty())
    refuse("a pointer that is read from memory or from an array is not supported: it could point into any array",
           "pass the array that it points to as a parameter");
  return {.target = enter(place, place.type)};
}

Expr Builder::stored(const Place& place, const Expr& value) const {
  return (inactive || place.object->inactive) && value->type->isFloat() ? detach(value) : value;
}

void Builder::store(const Place& place, Value value) {
  Place fixed = place;
  if (!value.parts.empty()) {  // an early part's store must not change a later one
    pin(value, "new_" + identifierFor(place));
    pin(fixed, identifierFor(place));
  }
  storeParts(fixed, value);
}

void Builder::storeParts(const Place& place, const Value& value) {
  if (place.object->storage == Storage::Parameter && !isBehindPointer(place)) {
    findings.assignedParameters.insert(place.object->name);
  } else if (place.type->isPointer()) {
    storePointer(place, value);
  } else if (place.type->isStruct() || place.type->isArray()) {
    const std::vector<Place> parts = partsOf(place);
    for (std::size_t i = 0; i < parts.size(); ++i) storeParts(parts[i], value.parts[i]);
  } else {
    const Expr target = scalarAt(place);
    emit(Assign{target, stored(place, cast(value.scalar, target->type))});
  }
}

void Builder::storePointer(const Place& place, Value value) {
  if (place.object->root) refuse("storing a pointer in memory is not supported", "store an index in its place");
  PointerSlot& slot = place.object->pointers.at(place.path);
  if (!slot.isBound && value.target && value.target->indices.size() <= 1) {
    slot.isBound = true;
    slot.target = value.target;
    for (Expr& index : slot.target->indices) index = refTo(slot.spareOffset);
  }
  if (!slot.target || !value.target || !slot.target->hasSameBase(*value.target))
    refuse(
        "which array " + quote(place.object->name) + " points into is decided at run time, which is not supported yet",
        "branch on the accesses themselves, or keep both arrays in one and choose an offset");
  if (value.target->indices.size() > 1) pin(value, place.object->name);
  for (std::size_t i = 0; i < value.target->indices.size(); ++i)
    emit(Assign{slot.target->indices[i], cast(value.target->indices[i], offsetType())});
}

Value Builder::zero(const TypePtr& type) const {
  if (type->isScalar()) return {literal(0, arithmeticType(type))};
  if (type->kind == TypeKind::Opaque) refuseType(type);
  Value whole;
  for (const Field& field : type->fields) whole.parts.push_back(zero(field.type));
  if (type->isArray()) whole.parts.assign(std::min(type->length, kMostElementsAsValue + 1), zero(type->element));
  return whole;
}

bool Builder::pointsIntoItself(const Place& place) {
  return llvm::any_of(place.object->pointers, [&](const auto& entry) {
    return entry.second.target && entry.second.target->object == place.object;
  });
}

Expr Builder::isNull(const Value& pointer) const {
  if (!pointer.target || !isBehindPointer(*pointer.target)) return boolLiteral(!pointer.target);
  const Place& target = *pointer.target;
  const TypePtr type = opaqueType("pointer");
  const std::string path = target.path.substr(0, target.path.find('['));
  Var& address = target.object->scalars[path];
  if (!address)
    address = makeVariable({.type = type, .storage = Storage::Parameter, .root = target.object->root, .path = path});
  static const Expr kNull = verbatim("nullptr", type);
  return binary(Op::Equal, refTo(address), kNull);
}

std::pair<Expr, Expr> Builder::offsets(const Value& a, const Value& b) const {
  const auto outerIndices = [](const Place& place) {
    return std::vector(place.indices.begin(), place.indices.end() - 1);
  };
  if (!a.target || !b.target || !a.target->hasSameBase(*b.target) || !a.target->isElement() ||
      !equal(outerIndices(*a.target), outerIndices(*b.target)))
    refuse("comparing or subtracting pointers into different arrays is not supported",
           "work it out on the host and pass the result as a parameter");
  const Expr first = cast(a.target->indices.back(), offsetType()),
             second = cast(b.target->indices.back(), offsetType());
  if (a.target->type->bytes <= a.target->grain || !a.target->grain) return {first, second};
  const Expr stride = integerLiteral(static_cast<std::int64_t>(a.target->type->bytes / a.target->grain), offsetType());
  return {binary(Op::Divide, binary(Op::Subtract, first, second), stride), integerLiteral(0, offsetType())};
}

Expr Builder::pin(const Expr& expr, const std::string& name) {
  if (expr->is(ExprKind::Literal)) return expr;
  const Var var = makeLocal(name, expr->type, Standing::Temporary);
  emit(Declare{var, expr});
  return refTo(var);
}

void Builder::pin(Value& value, const std::string& name) {
  if (value.scalar) value.scalar = pin(value.scalar, name);
  if (value.target) pin(*value.target, name);
  for (Value& part : value.parts) pin(part, name);
}

void Builder::pin(Place& place, const std::string& name) {
  for (Expr& index : place.indices) index = pin(index, name + "_index");
}

}  // namespace adgen
