// The memory of a host function, apart from its own variables: see tree/host.h.
#include <llvm/ADT/STLExtras.h>

#include <ranges>

#include "frontend/builder.h"

namespace adgen {
namespace {

Var variableIn(Region& region, const TypePtr& scalar) {
  Var& var = region.variables[scalar->name];
  if (!var)
    var = makeVariable({.name = region.name,
                        .type = pointerTo(scalar),
                        .storage = Storage::Memory,
                        .root = region.root,
                        .path = region.path + "[]"});
  return var;
}

Expr addressOfPlace(const Place& place, const TypePtr& type, bool isChecked) {
  const ByteOffset offset = offsetInRegion(place);
  for (const TypePtr& unit : {place.base->type->pointer, type, pointerTo(integerType("char", 1, true))})
    if (const std::uint64_t each = unit->element->bytes;
        offset.divisor() == 0 || (each && offset.divisor() % each == 0))
      return convertAddress(
          offsetAddress(convertAddress(place.base, unit), offset.in(std::max<std::uint64_t>(each, 1)), isChecked),
          type);
  throw std::logic_error("an offset is no number of bytes");
}

// What `valueOf` gives for whichever option is chosen, or null if the pointer is.
Expr selectAddress(const Value& pointer, const TypePtr& type, llvm::function_ref<Expr(const Place&)> valueOf) {
  Expr null = literal(0, addressType(type)), chosen;
  if (!pointer.target) return null;
  for (const Place& option : optionsOf(*pointer.target) | std::views::reverse) {
    const Expr address = option.base ? valueOf(option) : null;
    chosen = !chosen || equal(address, chosen) ? address : select(option.when, address, chosen);
  }
  return pointer.nullWhen ? select(pointer.nullWhen, null, chosen) : chosen;
}

}  // namespace

Place Builder::regionAt(const std::string& key, Region region, const Expr& base) {
  std::shared_ptr<Object>& object = regionObjects_[key];
  if (!object) {
    const auto root = std::make_shared<const Root>(Root{region.name, pointerTo(region.element)});
    if (!region.root) region.root = root;
    object = external(root, Storage::Memory).object;
    object->region = regions.emplace_back(std::make_shared<Region>(std::move(region)));
    variableIn(*object->region, floatType());
  }
  Place start = Place{object, object->type}.entered();
  start.base = base;
  return start;
}

// What a pointer among the parameters or the globals points to.
Place Builder::regionBehind(const Place& pointer) {
  const RootPtr& root = pointer.object->root;
  const std::string spelled = (root->isReference ? "&" : "") + root->name;
  const Var base =
      makeVariable({.type = addressType(pointer.type),
                    .storage = Storage::Parameter,
                    .root = root->isReference ? std::make_shared<const Root>(Root{spelled, root->type}) : root,
                    .path = pointer.path});
  Var& known = pointer.object->scalars[pointer.path];
  if (!known) known = base;
  const Region::Kind kind = pointer.object->isGlobal ? Region::Kind::Outside : Region::Kind::Argument;
  return regionAt("behind " + pointer.name(), {kind, pointer.name(), pointer.type->element, root, pointer.path},
                  refTo(known));
}

Expr Builder::elementInRegion(const Place& place) {
  Region& region = *place.object->region;
  if (place.type->isNarrow() || place.type->isHandle())
    refuse("host code that reads or writes a " + quote(place.type->name) + " in memory is not supported",
           "do that in a kernel");
  if (place.grain && !isUntyped(region.element) && !settled(place))
    refuse("this takes " + quote(region.name) + " for an array of " + quote(place.type->name),
           "in host code, use an array as the type that it is declared with");
  return refTo(variableIn(region, place.type),
               {addressOfPlace(place, pointerTo(place.type, place.base->type->pointer->constElement), false)});
}

Expr Builder::baseOf(const Value& pointer, const TypePtr& type) {
  return selectAddress(pointer, type, [&](const Place& one) { return convertAddress(one.base, type); });
}

Expr Builder::addressIn(const Value& pointer, const TypePtr& type, bool isChecked) const {
  return selectAddress(pointer, type, [&](const Place& one) { return addressOfPlace(one, type, isChecked); });
}

std::vector<RegionPtr> Builder::regionsOf(const Value& pointer) {
  std::vector<RegionPtr> found;
  for (const Place& option : pointer.target ? optionsOf(*pointer.target) : std::vector<Place>{}) {
    if (!option.object->region) return {};
    if (!llvm::is_contained(found, option.object->region)) found.push_back(option.object->region);
  }
  return found;
}

}  // namespace adgen
