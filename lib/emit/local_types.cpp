#include "emit/local_types.h"

#include <llvm/Support/FormatVariadic.h>

#include "emit/declarations.h"
#include "support/resources.h"
#include "tree/walk.h"

namespace adgen {
namespace {

void defineMirrors(const TypePtr& outer, std::set<std::string>& takenNames, std::string& text) {
  const TypePtr& type = innermostElement(outer);
  if (!type->isMirror || !takenNames.insert(type->name).second) return;
  std::string members;
  std::uint64_t end = 0;
  const auto padUpTo = [&](std::uint64_t offset) {
    if (offset > end) members += llvm::formatv("char padding_{0}[{1}];\n", end, offset - end);
  };
  for (const Field& field : type->fields) {
    // An empty struct may share its address, and nothing reads one that adgen can't describe.
    if (innermostElement(field.type)->kind == TypeKind::Opaque && !field.type->isPointer()) continue;
    if (field.offset < end || (field.type->isStruct() && field.type->fields.empty())) continue;
    defineMirrors(field.type, takenNames, text);
    padUpTo(field.offset);
    const bool isUntyped = field.type->isPointer() && innermostElement(field.type)->kind == TypeKind::Opaque;
    members += (isUntyped ? "const void* " + field.name : spell(field.type, field.name)) + ";\n";
    end = field.offset + field.type->bytes;
  }
  padUpTo(type->bytes);
  text += llvm::formatv(
      "struct __attribute__((aligned({0}), may_alias)) {1} {{\n{2}};\nstatic_assert(sizeof({1}) == {3});\n",
      type->alignment, type->name, members, type->bytes);
}

bool needsConversions(const AdjointKernel& kernel, const TypePtr& narrow) {
  bool needs = llvm::any_of(kernel.parameters, [&](const KernelParameter& parameter) {
    return parameter.value->callee && parameter.value->callee->name.ends_with("_in_float<" + narrow->name + ">");
  });
  forEachNode(kernel.body, [&](const Expr& node) {
    if (node->is(Meaning::Pack) || node->is(Meaning::Piece))
      needs = needs || node->callee->whole == narrow || node->callee->piece == narrow;
  });
  return needs;
}

}  // namespace

std::string printConversions(const TypePtr& narrow) {
  return llvm::formatv(std::string(resource("templates/runtime/conversions.cuh.in")).c_str(), narrow->name,
                       widenerOf(narrow), narrowerOf(narrow))
             .str() +
         "\n";
}

std::string printLocalTypes(const Adjoint& adjoint, std::set<std::string>& takenNames) {
  std::string mirrors, conversions;
  for (const AdjointParameter& parameter : adjointParameters(adjoint.signature))
    if (parameter.opened) defineMirrors(parameter.opened, takenNames, mirrors);
  for (const Path& path : adjoint.paths) {
    for (const KernelParameter& parameter : path.kernel.parameters)
      defineMirrors(parameter.type(), takenNames, mirrors);
    for (const TypePtr& narrow : {halfType(), bfloatType()})
      if (needsConversions(path.kernel, narrow) && takenNames.insert("conversions of " + narrow->name).second)
        conversions += printConversions(narrow);
  }
  if (mirrors.empty()) return conversions;
  return conversions +
         "// The source's types, laid out as there, with the members that the adjoint needs to reach.\nnamespace {\n" +
         mirrors + "}  // namespace\n\n";
}

std::string asOpened(const std::string& name, const TypePtr& declared, const TypePtr& opened, bool isConst) {
  if (!declared->isPointer())
    return llvm::formatv("reinterpret_cast<{0}{1}>({2})", isConst ? "const " : "",
                         spell(opened, opened->isArray() ? "(&)" : "&"), name);
  return llvm::formatv("{0}<{1}>({2})", declared->element->name == "void" ? "static_cast" : "reinterpret_cast",
                       spell(opened), name);
}

}  // namespace adgen
