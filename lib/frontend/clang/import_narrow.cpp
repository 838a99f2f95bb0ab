// __half and __nv_bfloat16, and their pairs. The tree holds their values as floats, so an operation on them is the
// operation on floats, from templates/frontend/definitions.cuh, and then a rounding.
#include <clang/Basic/SourceManager.h>
#include <llvm/Support/Path.h>

#include <cstring>

#include "frontend/clang/importer.h"
#include "tree/bits.h"

namespace adgen {
namespace {

// One definition serves both types, and a pair as well as a single value.
std::string definitionNameOf(std::string name) {
  for (std::size_t at = 0; (at = name.find("bfloat16")) != std::string::npos;)
    name.replace(at, std::strlen("bfloat16"), "half");
  return "adgen_definitions::narrow::" + name;
}

// The toolkit's __half_raw and its kin hold the bits.
bool isRaw(const TypePtr& type) { return type->isStruct() && type->fields.size() == 1; }

Value roundedAs(const TypePtr& type, Value value) {
  if (type->isNarrow()) return {roundedTo(type, value.scalar)};
  if (value.scalar) return {cast(value.scalar, type)};
  for (const auto& [field, part] : llvm::zip(type->fields, value.parts)) part = roundedAs(field.type, part);
  return value;
}

}  // namespace

// Whether it is one of the toolkit's functions of these types.
bool Importer::involvesNarrow(const clang::FunctionDecl& function) {
  const clang::SourceManager& files = context_.ast.getSourceManager();
  const llvm::StringRef file = llvm::sys::path::stem(files.getFilename(files.getExpansionLoc(function.getLocation())));
  return (file == "cuda_fp16" || file == "cuda_bf16") && !context_.sources.isUserCode(function.getLocation());
}

Value Importer::convertNarrow(const clang::Expr* from, const TypePtr& to) {
  return convertNarrow(value(from), typeOf(from->getType()), to);
}

Value Importer::convertNarrow(const Value& value, const TypePtr& from, const TypePtr& to) {
  if (from == to) return value;
  if (isRaw(from)) return {packBits(to, from->fields[0].type, {value.parts[0].scalar}, builder_.location)};
  if (isRaw(to)) return {.parts = {{packBits(to->fields[0].type, from, {value.scalar}, builder_.location)}}};
  return roundedAs(to, {cast(value.scalar, to->isNarrow() ? floatType() : to)});
}

std::optional<Value> Importer::callNarrow(const clang::FunctionDecl& function, const Arguments& arguments) {
  if (!involvesNarrow(function)) return std::nullopt;
  const TypePtr type = typeOf(function.getReturnType());
  for (const char* direction : {"_rz", "_ru", "_rd"})
    if (type->isNarrow() && function.getNameAsString() == narrowerOf(type) + direction)
      return Value{roundedTo(type, scalar(arguments.front()), direction)};
  const std::vector<const clang::NamedDecl*> found = context_.lookUp(definitionNameOf(function.getNameAsString()));
  if (found.empty()) return std::nullopt;
  std::vector<Value> passed;
  for (const clang::Expr* argument : arguments) passed.push_back(after(passed, [&] { return value(argument); }));
  return roundedAs(type, applyToPairs(*llvm::cast<clang::FunctionDecl>(found.front()), passed));
}

// A definition for single values applies to each half of a pair.
Value Importer::applyToPairs(const clang::FunctionDecl& definition, const std::vector<Value>& arguments) {
  if (arguments.front().scalar || typeOf(definition.getParamDecl(0)->getType())->isStruct())
    return inlineCall(definition, arguments, std::nullopt);
  Value pair;
  for (std::size_t side = 0; side < 2; ++side) {
    std::vector<Value> own;
    for (const Value& argument : arguments) own.push_back(argument.parts[side]);
    pair.parts.push_back(inlineCall(definition, own, std::nullopt));
  }
  return pair;
}

}  // namespace adgen
