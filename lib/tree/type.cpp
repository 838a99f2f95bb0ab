#include "tree/type.h"

#include <algorithm>
#include <numeric>

namespace adgen {
namespace {

TypePtr makeType(Type type) { return std::make_shared<const Type>(std::move(type)); }

TypePtr narrowType(const std::string& name) {
  return makeType({.kind = TypeKind::Float,
                   .name = name,
                   .bytes = 2,
                   .isSigned = true,
                   .forwardDeclaration = "struct " + name + ";"});
}

std::string spellAround(const TypePtr& type, const std::string& declarator, bool isConst) {
  if (type->isArray()) {
    const std::string inner = declarator.starts_with('*') ? "(" + declarator + ")" : declarator;
    return spellAround(type->element,
                       inner + "[" + (type->name.empty() ? std::to_string(type->length) : type->name) + "]", isConst);
  }
  if (type->isPointer())
    return spellAround(type->element, (isConst ? "* const" : "*") + declarator, type->constElement);
  return (isConst ? "const " : "") + type->name + declarator;
}

}  // namespace

const TypePtr& boolType() {
  static const TypePtr type = makeType({.kind = TypeKind::Bool, .name = "bool", .bytes = 1});
  return type;
}

const TypePtr& intType() {
  static const TypePtr type = integerType("int", 4, true);
  return type;
}

const TypePtr& unsignedType() {
  static const TypePtr type = integerType("unsigned", 4, false);
  return type;
}

const TypePtr& offsetType() {
  static const TypePtr type = integerType("long long", 8, true);
  return type;
}

const TypePtr& floatType() {
  static const TypePtr type = makeType({.kind = TypeKind::Float, .name = "float", .bytes = 4, .isSigned = true});
  return type;
}

const TypePtr& doubleType() {
  static const TypePtr type = makeType({.kind = TypeKind::Float, .name = "double", .bytes = 8, .isSigned = true});
  return type;
}

TypePtr integerType(std::string name, std::uint64_t bytes, bool isSigned) {
  return makeType({.kind = TypeKind::Integer, .name = std::move(name), .bytes = bytes, .isSigned = isSigned});
}

const TypePtr& halfType() {
  static const TypePtr type = narrowType("__half");
  return type;
}

const TypePtr& bfloatType() {
  static const TypePtr type = narrowType("__nv_bfloat16");
  return type;
}

std::string widenerOf(const TypePtr& narrow) { return narrow == halfType() ? "__half2float" : "__bfloat162float"; }

std::string narrowerOf(const TypePtr& narrow) { return narrow == halfType() ? "__float2half" : "__float2bfloat16"; }

TypePtr arithmeticType(const TypePtr& type) {
  if (type->isNarrow()) return floatType();
  if (!type->isEnum) return type;
  if (type->bytes == offsetType()->bytes) return offsetType();
  return type->isSigned || type->bytes < intType()->bytes ? intType() : unsignedType();
}

TypePtr arrayOf(TypePtr element, std::uint64_t length, std::string lengthName) {
  const std::uint64_t bytes = element->bytes * length;
  return makeType({.kind = TypeKind::Array,
                   .name = std::move(lengthName),
                   .bytes = bytes,
                   .element = std::move(element),
                   .length = length});
}

TypePtr pointerTo(TypePtr element, bool constElement) {
  return makeType({.kind = TypeKind::Pointer, .bytes = 8, .element = std::move(element), .constElement = constElement});
}

TypePtr opaqueType(std::string name) { return makeType({.kind = TypeKind::Opaque, .name = std::move(name)}); }

TypePtr addressType(const TypePtr& pointer) {
  return makeType({.kind = TypeKind::Handle,
                   .name = spell(pointer),
                   .bytes = pointer->bytes,
                   .pointer = pointer,
                   .forwardDeclaration = innermostElement(pointer)->forwardDeclaration});
}

bool sameType(const TypePtr& a, const TypePtr& b) {
  if (a == b) return true;
  if (a->kind != b->kind || a->name != b->name || a->length != b->length) return false;
  return !a->element || sameType(a->element, b->element);
}

bool holdsFloats(const TypePtr& type) {
  if (type->isArray()) return holdsFloats(type->element);
  if (type->isHandle()) return false;
  return type->isFloat() || std::ranges::any_of(type->fields, [](const Field& f) { return holdsFloats(f.type); });
}

TypePtr soleFloatOf(const TypePtr& type) {
  if (type->isArray()) return soleFloatOf(type->element);
  TypePtr sole = type->isFloat() ? type : nullptr;
  for (const Field& field : type->fields) {
    if (!holdsFloats(field.type)) continue;
    const TypePtr own = soleFloatOf(field.type);
    if (!own || (sole && own != sole)) return nullptr;
    sole = own;
  }
  return sole;
}

std::uint64_t grainOf(const TypePtr& type) {
  if (type->isArray()) return grainOf(type->element);
  std::uint64_t grain = type->bytes;
  for (const Field& field : type->fields) grain = std::gcd(grain, grainOf(field.type));
  return grain;
}

const TypePtr& innermostElement(const TypePtr& type) { return type->element ? innermostElement(type->element) : type; }

std::string spell(const TypePtr& type, const std::string& name) {
  return spellAround(type, name.empty() ? "" : " " + name, false);
}

}  // namespace adgen
