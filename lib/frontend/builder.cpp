#include "frontend/builder.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include <ranges>

#include "frontend/shared_memory.h"
#include "tree/supplied.h"
#include "tree/walk.h"

namespace adgen {
namespace {

// An array that is copied or initialised as a whole becomes a statement for each element.
constexpr std::uint64_t kMostElementsAsValue = 4096;

// An array in memory is known by a pointer, unless the whole of it is asked for.
TypePtr variableType(const Place& place, TypePtr scalar, bool isWhole = false) {
  for (const TypePtr& level : llvm::reverse(place.levels))
    scalar = level->isPointer() ? pointerTo(scalar) : arrayOf(scalar, level->length);
  return !isWhole && place.object->storage == Storage::Memory && scalar->isArray() ? pointerTo(scalar->element)
                                                                                   : scalar;
}

// Whether a step from an element of a member array is sure to go past its end.
bool leavesMember(const Place& element, const Expr& step) {
  const std::optional<std::int64_t> index = constantOf(element.indices.back()), count = constantOf(step);
  return index && count && element.levels.back()->isArray() && element.path.find('.') != std::string::npos &&
         static_cast<std::uint64_t>(*index + *count) > element.levels.back()->length - 1;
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
  if (type->isPointer()) element.memberBytes = 0;
  return element;
}

Place Place::at(const Field& field) const {
  if (grain) return viewAt(*this, ByteOffset(field.offset), field.type);
  Place part = *this;
  part.path += "." + field.name;
  part.type = field.type;
  part.memberBytes += field.offset;
  return part;
}

std::string Place::name() const { return object->name + path; }

void Builder::refuse(std::string message, std::string remedy) const {
  adgen::refuse(location, std::move(message), std::move(remedy));
}

void Builder::refuseType(const TypePtr& type) const {
  if (type->isForeign)
    refuse("adgen can't see into objects of type " + quote(type->name),
           "keep what the gradient depends on in numbers, pointers, sized std::vectors and classes of these, with no "
           "virtual functions and destructors that only free things");
  refuse("values of type " + quote(spell(type)) + " are not supported",
         "use numbers, pointers, and arrays, unions and classes of these, without bit-fields, virtual functions or a "
         "destructor that does something");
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
  return {std::make_shared<Object>(Object{.name = root->name, .type = root->type, .root = root, .storage = storage}),
          root->type};
}

Place Builder::declare(const std::string& name, const TypePtr& type, Standing standing, const Value* value) {
  const Place place{
      std::make_shared<Object>(Object{.name = name, .type = type, .age = ++locals_, .inactive = inactive}), type};
  declareParts(place, name, standing, value);
  return place;
}

Place Builder::bind(const void* key, const std::string& name, const TypePtr& type, Standing standing, Value value) {
  const bool isConstant =
      value.scalar && value.scalar->is(ExprKind::Literal) && standing == Standing::Temporary && type->isScalar();
  if (findings.reassigned.contains(key) || !(isConstant || value.function || (value.target && type->isPointer())))
    return declare(name, type, standing, &value);
  if (isConstant) value.scalar = cast(value.scalar, arithmeticType(type));
  if (value.target && value.target->alternatives.empty() && !value.target->grain)
    for (Expr& index : value.target->indices) index = pin(cast(index, offsetType()), name + "_offset");
  if (value.target && value.target->base && standing == Standing::Named) {
    const Var base = makeLocal(name, value.target->base->type);
    emit(Declare{base, baseOf({.target = value.target}, base->type->pointer)});
    value.target = eachOf(*value.target, [&](Place one) {
      if (one.base) one.base = refTo(base);
      return one;
    });
  }
  pin(value, name);
  return {std::make_shared<Object>(
              Object{.name = name, .type = type, .age = ++locals_, .inactive = inactive, .fixed = value, .key = key}),
          type};
}

// True if the object was taken to be fixed, which it is not.
bool Builder::release(Object& object) {
  if (object.fixed) findings.reassigned.insert(object.key);
  return object.fixed.has_value();
}

void Builder::declareParts(const Place& place, const std::string& name, Standing standing, const Value* value) {
  const TypePtr& type = place.type;
  if (value && value->function)
    refuse("keeping a function pointer in an object or a variable that changes is not supported",
           "call the function by name, or wrap it in a lambda");
  if (type->isLeaf()) {
    const TypePtr scalar = arithmeticType(type);
    const Var var = makeLocal(name, variableType(place, scalar), standing);
    place.object->scalars[place.path] = var;
    emit(Declare{var, value ? stored(place, cast(value->scalar, scalar)) : literal(0, scalar)});
  } else if (type->isStruct()) {
    const std::string prefix = name == "d" ? name : name + "_";  // d_x would read as an adjoint
    for (std::size_t i = 0; i < type->fields.size(); ++i)
      declareParts(place.at(type->fields[i]), prefix + type->fields[i].name, standing,
                   value ? &value->parts[i] : nullptr);
  } else if (type->isArray()) {
    declareParts(firstElement(place), name, standing, nullptr);
    if (!value) return;
    const std::vector<Place> elements = partsOf(place);
    for (std::size_t i = 0; i < elements.size(); ++i)
      if (const Value& part = value->parts[i]; !part.scalar || !isZero(part.scalar)) storeParts(elements[i], part);
  } else if (type->isPointer()) {
    declarePointer(place, name, standing, value);
  } else if (!type->isForeign) {
    refuseType(type);
  }
}

void Builder::notePrivate(const Place& place, const Field& field) {
  const Object& object = *place.object;
  if (field.isPublic || !object.root || object.root->isShared || object.region) return;
  if (object.storage != Storage::Parameter)
    refuse("the adjoint can't reach the private member " + quote(field.name) + " of " + quote(object.name),
           "make it public, or pass the data to the kernel as a parameter");
  findings.openedParameters.insert(object.name);
}

Place Builder::member(const Place& whole, std::uint64_t offset, const TypePtr& type) {
  if (whole.type->kind == TypeKind::Opaque) refuseType(whole.type);
  const auto field =
      llvm::find_if(whole.type->fields, [&](const Field& f) { return f.offset == offset && sameType(f.type, type); });
  return eachOf(whole, [&](const Place& one) {
    if (field == whole.type->fields.end() || whole.type->isHandle()) return viewAt(one, ByteOffset(offset), type);
    if (!one.grain) notePrivate(one, *field);
    // An index into a member array stays within it, which an address alone wouldn't show.
    return type->isArray() ? named(one.at(*field)) : one.at(*field);
  });
}

Place Builder::firstElement(const Place& array) {
  return eachOf(array, [](const Place& one) {
    if (one.type->isStruct()) return viewAt(one, {}, one.type->fields.front().type);  // an array of pointers
    return one.grain ? viewAt(one, {}, one.type->element) : one.entered();
  });
}

Place Builder::advance(Place place, const Expr& elements) {
  if (isZero(elements)) return place;
  if (!place.alternatives.empty()) return eachOf(place, [&](const Place& one) { return advance(one, elements); });
  if (!place.isElement() || leavesMember(place, elements))
    return viewAt(place, ByteOffset(elements, std::max<std::uint64_t>(place.type->bytes, 1)), place.type);
  // Pointer arithmetic is exact, where the sum of two ints could overflow.
  Expr& index = place.indices.back();
  index = isZero(index) ? elements : binary(Op::Add, cast(index, offsetType()), cast(elements, offsetType()));
  return place;
}

std::vector<Place> Builder::partsOf(const Place& whole) {
  std::vector<Place> parts;
  for (const Field& field : whole.type->fields)
    parts.push_back(eachOf(whole, [&](const Place& one) {
      if (!one.grain) notePrivate(one, field);
      return one.at(field);
    }));
  if (whole.type->length > kMostElementsAsValue)
    refuse("an array of " + std::to_string(whole.type->length) + " elements is copied or initialised as a whole",
           "pass it by reference, or fill it in a loop");
  for (std::uint64_t i = 0; i < whole.type->length; ++i)
    parts.push_back(advance(firstElement(whole), integerLiteral(static_cast<std::int64_t>(i))));
  return parts;
}

Expr Builder::scalarAt(const Place& place) {
  if (!place.type->isLeaf()) refuseType(place.type);
  if (place.object->region && place.alternatives.empty()) return elementInRegion(place);
  if (!place.alternatives.empty() || place.grain || release(*place.object))
    refuse("adgen can't tell which variable this is", "use a local variable here, and copy it");
  if (place.object->isCarved) return carvedScalarAt(place);
  Object& object = *place.object;
  Var& var = object.scalars[place.path];
  if (!var && object.root && object.root->isShared)
    var = makeShared(identifierFor(place), variableType(place, arithmeticType(place.type), /*isWhole=*/true));
  if (!var)
    var = makeVariable({.name = identifierFor(place),
                        .type = variableType(place, place.type->isNarrow() ? floatType() : place.type),
                        .storage = place.isBehindPointer() ? Storage::Memory : object.storage,
                        .root = object.root,
                        .path = place.path,
                        .storedAs = place.type->isNarrow() ? place.type : nullptr});
  return refTo(var, place.indices);
}

std::vector<Var> Builder::variablesAt(const Place& place) {
  if (place.type->isForeign) return {};
  if (place.type->isArray()) return variablesAt(firstElement(place));
  if (!place.type->isStruct() && place.alternatives.empty())
    return place.grain ? variablesUnder(place) : std::vector{scalarAt(place)->var};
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
  if (place.type->isStruct() || place.type->isArray()) {
    Value whole;
    for (const Place& part : partsOf(place)) whole.parts.push_back(load(part));
    return whole;
  }
  if (place.type->isForeign) return {};
  if (place.grain && !place.object->region) return loadThrough(place);
  if (place.object->fixed) return *place.object->fixed;
  if (place.type->isPointer()) return loadPointer(place);
  const Expr value = cast(scalarAt(place), arithmeticType(place.type));
  if (onLoad && value->type->isFloat()) onLoad(place, value->var);
  return {place.isAdjoint ? adjointSoFar(value) : value};
}

Expr Builder::stored(const Place& place, const Expr& value) const {
  // An integer may hold a float's bits, but not after arithmetic, which the analyses of indices must see.
  const bool mayBeActive =
      value->type->isFloat() || value->is(Meaning::Pack) || value->is(Meaning::Piece) ||
      (value->type->isInteger() && value->var && (value->var->isLocal() || value->var->isShared()));
  if (!inactive && !place.object->inactive) return value;
  if (mayBeActive) return detach(value);
  return rewrite(value, [](const Expr& node) {
    const bool converts = node->type->isInteger() && node->operands.size() == 1 && node->operands[0]->type->isFloat();
    return converts ? withOperands(node, {detach(node->operands[0])}) : node;
  });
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
  if (place.type->isForeign) return;
  if (place.object->storage == Storage::Parameter && !place.isBehindPointer()) {
    findings.assignedParameters.insert(place.object->name);
  } else if (place.type->isStruct() || place.type->isArray()) {
    const std::vector<Place> parts = partsOf(place);
    for (std::size_t i = 0; i < parts.size(); ++i) storeParts(parts[i], value.parts[i]);
  } else if (place.grain && !place.object->region) {
    storeThrough(place, value);
  } else if (release(*place.object)) {
    return;
  } else if (place.type->isPointer()) {
    storePointer(place, value);
  } else if (place.isAdjoint) {
    addToAdjoint(place, value.scalar);
  } else {
    const Expr target = scalarAt(place), kept = stored(place, cast(value.scalar, target->type));
    emit(Assign{target, onStore && kept->type->isFloat() ? onStore(place, kept) : kept});
  }
}

void Builder::addToAdjoint(const Place& place, const Expr& value) {
  const Expr element = scalarAt(place), term = termAddedTo(element, value);
  if (!term)
    refuse("this assigns to the adjoint of an 'in' array, which other code adds to as well",
           "add to each number in it with += or atomicAdd");
  emit(pull(tie, element, term));
}

Value Builder::zero(const TypePtr& type) const {
  if (type->isLeaf()) return {literal(0, arithmeticType(type))};
  if (type->kind == TypeKind::Opaque && !type->isForeign) refuseType(type);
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
  const auto pinIndex = [&](const Expr& index) { return pin(index, name + (place.grain ? "_offset" : "_index")); };
  for (Expr& index : place.indices) {
    // Which element and member a view is in shows in the terms of its index.
    const ByteOffset steps(index, 1);
    index = !place.grain ? pinIndex(index)
                         : (isInFlatRegion(place) ? steps.inOneTerm() : steps).withEachTerm(pinIndex).in(1);
  }
  const Expr base = place.base;
  if (base) place.base = pin(base, name);
  for (Place& alternative : place.alternatives) {
    alternative.when = pin(alternative.when, name + "_chosen");
    // The targets of one pointer have one base.
    const bool sharesBase = base && alternative.base && equal(alternative.base, base);
    pin(alternative, name);
    if (sharesBase) alternative.base = place.base;
  }
}

}  // namespace adgen
