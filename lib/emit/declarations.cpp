#include "emit/declarations.h"

#include <llvm/ADT/StringExtras.h>

#include "emit/print_body.h"

namespace adgen {
namespace {

std::string contractOf(const Argument& argument, const Signature& signature) {
  if (argument.mode == Mode::Forward)
    return std::string(argument.role == Role::In    ? "the tangent; left as it is"
                       : argument.role == Role::Out ? "gets the tangent of each element that is written"
                                                    : "the tangent, updated along with " + argument.name) +
           (argument.optional ? "; may be null" : "");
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
  const bool isKernel = !signature.isDeviceFunction && !signature.isHostFunction;
  const std::string run = isKernel ? "launch" : "call";
  std::size_t width = 0;
  for (const Argument* argument : signature.arguments()) width = std::max(width, argument->adjointName.size());
  std::string text = "// " + describe(signature) + ", for the same " + (isKernel ? "launch and " : "") + "arguments." +
                     (signature.mode == Mode::Forward ? " It also writes the outputs.\n" : "\n");
  for (const Argument* argument : signature.arguments())
    if (const std::string& name = argument->adjointName; !name.empty())
      text += "//   " + name + std::string(width - name.size() + 2, ' ') + contractOf(*argument, signature) + "\n";
  for (const Argument* argument : signature.arguments()) {
    if (argument->written && argument->read && signature.mode == Mode::Reverse)
      text += "// The " + std::string(isKernel ? "kernel" : "function") + " changes " + argument->name +
              ", which must hold what it held before the forward " + run + ".\n";
    if (argument->saved) text += "// " + argument->name + " must hold the forward results.\n";
  }
  if (signature.isReproducible) text += "// On one GPU, the same arguments always give the same bits.\n";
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

const Parameter* returnedBy(const Signature& signature) {
  const auto result = std::ranges::find(signature.parameters, Passing::Result, &Parameter::passing);
  const bool returns = signature.isDeviceFunction && signature.mode == Mode::Forward;
  return returns && result != signature.parameters.end() ? &*result : nullptr;
}

std::string resultTypeOf(const Signature& function) {
  return returnedBy(function) ? spell(returnedBy(function)->type->element) : "void";
}

std::vector<AdjointParameter> adjointParameters(const Signature& signature) {
  const bool isReverse = signature.mode == Mode::Reverse;
  std::vector<AdjointParameter> list;
  for (const Parameter& parameter : signature.parameters) {
    const auto passed = [&](const TypePtr& type) { return type && parameter.isReference() ? type->element : type; };
    if (parameter.passing != Passing::Result && parameter.passing != Passing::Variable)
      list.push_back({parameter.name, passed(parameter.type), parameter.passing, passed(parameter.opened)});
    else if (parameter.passing == Passing::Result && signature.isHostFunction && !isReverse)
      list.push_back({parameter.name, passed(parameter.type), Passing::Reference});
    for (const Argument& argument : parameter.arguments) {
      if (argument.adjointName.empty()) continue;
      const TypePtr type = argument.adjointType(), opened = parameter.openedAdjointOf(argument);
      const bool differs = !sameType(type, opened);
      if (!parameter.isReference() && !(signature.isDeviceFunction && isReverse && !argument.isArray()))
        list.push_back({argument.adjointName, type, type->isArray() ? Passing::ConstReference : Passing::Value,
                        differs ? opened : nullptr});
      else
        list.push_back({argument.adjointName, type->element,
                        parameter.passing == Passing::Result && isReverse ? Passing::Value
                        : type->constElement                              ? Passing::ConstReference
                                                                          : Passing::Reference,
                        differs ? opened->element : nullptr});
    }
  }
  return list;
}

std::string printDeclarations(const Adjoint& adjoint, std::set<std::string>& declared) {
  const Signature& signature = adjoint.signature;
  std::vector<std::string> list, kinds;
  if (!signature.isDeviceFunction)
    list.emplace_back(signature.isHostFunction ? "const adgen::Context&" : "const adgen::Launch&");
  for (const AdjointParameter& parameter : adjointParameters(signature))
    list.push_back(parameter.declaration(parameter.name));
  const std::string parameters = "(" + llvm::join(list, ", ") + ")";
  std::vector<std::string> functions = {
      (signature.isDeviceFunction ? "__device__ " + resultTypeOf(signature) : "[[nodiscard]] cudaError_t") + " " +
      signature.launcherName};
  if (signature.hasWorkspace()) functions.push_back("size_t " + signature.launcherName + "_workspace");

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
  const char* what = signature.onlyClearsSeeds         ? "Clears the seeds of the elements stored by "
                     : signature.mode == Mode::Reverse ? "Adjoint of "
                                                       : "Tangent of ";
  return inComment(what + signature.kernelName + signature.templateSuffix() + " (" +
                   citation(signature.kernelLocation) + ")");
}

}  // namespace adgen
