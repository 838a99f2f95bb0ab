// The types of the user's data, with typedefs and qualifiers resolved.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace adgen {

struct Type;
using TypePtr = std::shared_ptr<const Type>;

enum class TypeKind : std::uint8_t {
  Bool,
  Integer,  // enumerations too
  Float,    // float, double, __half or __nv_bfloat16
  Struct,   // the CUDA vector types too; a union, as the member that holds its bytes; a short array of pointers
  Handle,   // only copied whole and handed to the toolkit, as a random generator's state is, or a stream
  Array,
  Pointer,
  Opaque,  // known by name alone
};

struct Field {
  std::string name;
  TypePtr type;
  std::uint64_t offset = 0;  // in bytes
  bool isPublic = true;      // generated code can reach it by this name
};

struct Type {
  TypeKind kind = TypeKind::Opaque;
  std::string name;  // fully qualified; empty for pointers, and for arrays unless their length has a name
  std::uint64_t bytes = 0;
  std::uint64_t alignment = 1;  // of a struct
  bool isMirror = false;        // a struct that the generated file defines: see mirrors.h
  bool isForeign = false;       // an opaque class that host code may have objects of, such as a stream of text
  bool isSigned = false;
  bool isEnum = false;
  TypePtr pointer;            // that an address stands for
  TypePtr element;            // of an array or pointer
  bool constElement = false;  // of a pointer
  std::uint64_t length = 0;   // of an array
  std::vector<Field> fields;  // of a struct, those of its bases first
  // What a header must say before it can name this type; none if only the user's own definition will do.
  std::optional<std::string> forwardDeclaration = "";

  bool isBool() const { return kind == TypeKind::Bool; }
  bool isInteger() const { return kind == TypeKind::Integer; }
  bool isFloat() const { return kind == TypeKind::Float; }
  bool isScalar() const { return isBool() || isInteger() || isFloat(); }
  bool isNarrow() const { return isFloat() && bytes == 2; }
  bool isHandle() const { return kind == TypeKind::Handle; }
  bool isAddress() const { return isHandle() && name.ends_with('*'); }
  bool isLeaf() const { return isScalar() || isHandle(); }  // one variable holds it
  bool isStruct() const { return kind == TypeKind::Struct; }
  bool isArray() const { return kind == TypeKind::Array; }
  bool isPointer() const { return kind == TypeKind::Pointer; }
};

const TypePtr& boolType();
const TypePtr& intType();
const TypePtr& unsignedType();
const TypePtr& offsetType();  // long long: pointer offsets and trip counts
const TypePtr& floatType();
const TypePtr& doubleType();
TypePtr integerType(std::string name, std::uint64_t bytes, bool isSigned);
const TypePtr& halfType();
const TypePtr& bfloatType();
// CUDA's functions that convert a narrow type to float, and back.
std::string widenerOf(const TypePtr& narrow);
std::string narrowerOf(const TypePtr& narrow);
// The type that locals and expressions have in its place: an enumeration's underlying type, float for a narrow one.
TypePtr arithmeticType(const TypePtr& type);
TypePtr arrayOf(TypePtr element, std::uint64_t length, std::string lengthName = "");
TypePtr pointerTo(TypePtr element, bool constElement = false);
TypePtr opaqueType(std::string name);
// A pointer that host code only hands on, as a Handle.
TypePtr addressType(const TypePtr& pointer);

bool sameType(const TypePtr& a, const TypePtr& b);

// Whether a value of this type holds floating-point data itself, not behind a pointer.
bool holdsFloats(const TypePtr& type);

// The type of all the floating-point data that a value holds, if there is some and it has one type. Else null.
TypePtr soleFloatOf(const TypePtr& type);
// The size of the smallest scalar in it; 0 for void.
std::uint64_t grainOf(const TypePtr& type);
// What is left of a type below all its array and pointer levels.
const TypePtr& innermostElement(const TypePtr& type);

// A C++ declaration of `name` with this type; the type alone if `name` is empty.
std::string spell(const TypePtr& type, const std::string& name = "");

}  // namespace adgen
