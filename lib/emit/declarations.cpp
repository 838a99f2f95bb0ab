#include "emit/declarations.h"

#include <llvm/ADT/StringExtras.h>

#include "emit/print_body.h"

namespace adgen {
namespace {

std::string contractOf(const Argument& argument, const Signature& signature) {
  std::string text;
  if (argument.role == Role::Out) text = "the seed; left as it is";
  if (argument.role == Role::InOut)
    text = "the seed on entry, the gradient for the old " + argument.name + " on return";
  if (argument.role == Role::In)
    text = std::string(argument.isArray() || signature.isDeviceFunction ? "" : "one element in device memory; ") +
           (argument.overwrite ? "assigned" : "added to");
  return argument.optional ? text + "; may be null" : text;
}

std::string contractOf(const Adjoint& adjoint) {
  const Signature& signature = adjoint.signature;
  const std::string run = signature.isDeviceFunction ? "call" : "launch";
  std::size_t width = 0;
  for (const Argument* argument : signature.arguments()) width = std::max(width, argument->adjointName.size());
  std::string text = "// Adjoint of " + describe(signature) + ", for the same " +
                     (signature.isDeviceFunction ? "" : "launch and ") + "arguments.\n";
  for (const Argument* argument : signature.arguments())
    if (const std::string& name = argument->adjointName; !name.empty())
      text += "//   " + name + std::string(width - name.size() + 2, ' ') + contractOf(*argument, signature) + "\n";
  for (const Argument* argument : signature.arguments()) {
    if (argument->written && argument->read)
      text += "// The " + std::string(signature.isDeviceFunction ? "function" : "kernel") + " changes " +
              argument->name + ", which must hold what it held before the forward " + run + ".\n";
    if (argument->saved) text += "// " + argument->name + " must hold the forward results.\n";
  }
  if (signature.isDeviceFunction && adjoint.isCollective) text += "// Every thread of the block must call it.\n";
  return text;
}

}  // namespace

std::string AdjointParameter::declaration(const std::string& as) const {
  if (passing == Passing::Value) return spell(type, as);
  const std::string qualifier = passing == Passing::ConstReference ? "const" : "";
  if (type->isPointer()) return spell(type, qualifier + "& " + as);
  return qualifier + " " + spell(type, type->isArray() ? "(&" + as + ")" : "& " + as);
}

std::vector<AdjointParameter> adjointParameters(const Signature& signature) {
  std::vector<AdjointParameter> list;
  for (const Parameter& parameter : signature.parameters) {
    const auto passed = [&](const TypePtr& type) { return type && parameter.isReference() ? type->element : type; };
    if (parameter.passing != Passing::Result && parameter.passing != Passing::Variable)
      list.push_back({parameter.name, passed(parameter.type), parameter.passing, passed(parameter.opened)});
    for (const Argument& argument : parameter.arguments) {
      if (argument.adjointName.empty()) continue;
      const TypePtr pointer = argument.adjointType(), opened = parameter.openedAdjointOf(argument);
      const bool differs = !sameType(pointer, opened);
      if (!signature.isDeviceFunction || (argument.isArray() && !parameter.isReference()))
        list.push_back({argument.adjointName, pointer, Passing::Value, differs ? opened : nullptr});
      else
        list.push_back({argument.adjointName, pointer->element,
                        parameter.passing == Passing::Result ? Passing::Value
                        : pointer->constElement              ? Passing::ConstReference
                                                             : Passing::Reference,
                        differs ? opened->element : nullptr});
    }
  }
  return list;
}

std::string printDeclarations(const Adjoint& adjoint, std::set<std::string>& declared) {
  const Signature& signature = adjoint.signature;
  std::vector<std::string> list, kinds;
  if (!signature.isDeviceFunction) list.emplace_back("const adgen::Launch&");
  for (const AdjointParameter& parameter : adjointParameters(signature))
    list.push_back(parameter.declaration(parameter.name));
  const std::string parameters = "(" + llvm::join(list, ", ") + ")";
  std::vector<std::string> functions = {"[[nodiscard]] cudaError_t " + signature.launcherName,
                                        "size_t " + signature.launcherName + "_workspace"};
  if (signature.isDeviceFunction) functions = {"__device__ void " + signature.launcherName};
  for (const TemplateArgument& argument : signature.templateArguments) kinds.push_back(argument.kind);
  std::string primaries, text = contractOf(adjoint);
  for (const std::string& function : functions) {
    const std::string primary = "template <" + llvm::join(kinds, ", ") + ">\n" + function + parameters + " = delete;\n";
    if (!kinds.empty() && declared.insert(llvm::join(signature.namespaces, "::") + primary).second)
      primaries += primary;
    text += (kinds.empty() ? "" : "template <>\n") + function + signature.templateSuffix() + parameters + ";\n";
  }
  if (!primaries.empty()) text.insert(0, "// Only the instances that follow exist.\n" + primaries + "\n");
  return inNamespace(signature, text);
}

std::string inNamespace(const Signature& signature, const std::string& text) {
  if (signature.namespaces.empty()) return text;
  const std::string name = llvm::join(signature.namespaces, "::");
  return "namespace " + name + " {\n\n" + text + "\n}  // namespace " + name + "\n";
}

std::string describe(const Signature& signature) {
  return inComment(signature.kernelName + signature.templateSuffix() + " (" + citation(signature.kernelLocation) + ")");
}

}  // namespace adgen
