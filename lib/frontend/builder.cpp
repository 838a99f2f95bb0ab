#include "frontend/builder.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include <ranges>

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

Place Place::entered() const {
  Place element = *this;
  element.path += "[]";
  element.indices.push_back(integerLiteral(0));
  element.levels.push_back(type);
  element.type = type->element;
  return element;
}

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
  const Place place{std::make_shared<Object>(Object{.name = name, .age = ++locals_, .inactive = inactive}), type};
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

Place Builder::member(const Place& whole, const std::string& name) const {
  const auto field = std::ranges::find(whole.type->fields, name, &Field::name);
  if (field == whole.type->fields.end()) refuseType(whole.type);
  return eachOf(whole, [&](const Place& one) {
    if (!field->isPublic && one.object->root && !one.object->root->isShared)
      refuse("the adjoint can't reach the private member " + quote(name) + " of " + quote(one.object->name),
             "make it public, or pass the data to the kernel as plain parameters");
    return fieldOf(one, *field);
  });
}

Place Builder::firstElement(const Place& array) {
  return eachOf(array, [](const Place& one) { return one.grain ? recarved(one, one.type->element) : one.entered(); });
}

Place Builder::advance(Place place, const Expr& elements) const {
  if (isZero(elements)) return place;
  if (!place.alternatives.empty()) return eachOf(place, [&](const Place& one) { return advance(one, elements); });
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
  if (!place.alternatives.empty()) refuse("which variable this is, is decided at run time", "branch on it first");
  if (place.grain) return carvedScalarAt(place);
  Object& object = *place.object;
  Var& var = object.scalars[place.path];
  if (!var && object.root && object.root->isShared)
    var = makeShared(identifierFor(place), variableType(place, arithmeticType(place.type)));
  if (!var)
    var = makeVariable({.name = identifierFor(place),
                        .type = variableType(place, place.type),
                        .storage = place.isBehindPointer() ? Storage::Memory : object.storage,
                        .root = object.root,
                        .path = place.path});
  return refTo(var, place.indices);
}

std::vector<Var> Builder::variablesAt(const Place& place) {
  if (place.type->isArray()) return variablesAt(firstElement(place));
  if (!place.type->isStruct() && place.alternatives.empty()) return {scalarAt(place)->var};
  std::vector<Var> variables;
  for (const Place& part : place.type->isStruct() ? partsOf(place) : optionsOf(place))
    llvm::append_range(variables, variablesAt(part));
  return variables;
}

Value Builder::load(const Place& place) {
  if (!place.alternatives.empty()) {
    Value chosen;
    for (const Place& option : optionsOf(place) | std::views::reverse)
      chosen = option.when ? choose(option.when, load(option), chosen) : load(option);
    return chosen;
  }
  if (place.type->isPointer()) return loadPointer(place);
  if (!place.type->isStruct() && !place.type->isArray()) return {cast(scalarAt(place), arithmeticType(place.type))};
  Value whole;
  for (const Place& part : partsOf(place)) whole.parts.push_back(load(part));
  return whole;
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
  branchOver(fixed, [&](const Place& one) { storeParts(one, value); });
}

void Builder::branchOver(const Place& place, llvm::function_ref<void(const Place&)> build) {
  Block rest;
  for (const Place& option : optionsOf(place) | std::views::reverse) {
    Block arm = capture([&] { build(option); });
    rest = option.when ? Block{{If{option.when, std::move(arm), std::move(rest)}, origin}} : std::move(arm);
  }
  emit(std::move(rest));
}

void Builder::storeParts(const Place& place, const Value& value) {
  if (place.object->storage == Storage::Parameter && !place.isBehindPointer()) {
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

Value Builder::zero(const TypePtr& type) const {
  if (type->isScalar()) return {literal(0, arithmeticType(type))};
  if (type->kind == TypeKind::Opaque) refuseType(type);
  Value whole;
  for (const Field& field : type->fields) whole.parts.push_back(zero(field.type));
  if (type->isArray()) whole.parts.assign(std::min(type->length, kMostElementsAsValue + 1), zero(type->element));
  return whole;
}

Expr Builder::pin(const Expr& expr, const std::string& name) {
  if (expr->is(ExprKind::Literal)) return expr;
  const Var var = makeLocal(name, expr->type, Standing::Temporary);
  emit(Declare{var, expr});
  return refTo(var);
}

void Builder::pin(Value& value, const std::string& name) {
  if (value.scalar) value.scalar = pin(value.scalar, name);
  if (value.nullWhen) value.nullWhen = pin(value.nullWhen, name + "_is_null");
  if (value.target) pin(*value.target, name);
  for (Value& part : value.parts) pin(part, name);
}

void Builder::pin(Place& place, const std::string& name) {
  for (Expr& index : place.indices) index = pin(index, name + "_index");
  for (Place& alternative : place.alternatives) {
    alternative.when = pin(alternative.when, name + "_chosen");
    pin(alternative, name);
  }
}

}  // namespace adgen
