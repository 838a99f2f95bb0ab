// The C interface as JSON: see python/adgen/_description.py, which reads it.
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/JSON.h>

#include "emit/c_interface.h"
#include "emit/c_parameters.h"

namespace adgen {
namespace {

namespace json = llvm::json;
using Kind = CParameter::Kind;

// As NumPy names it.
std::string dtypeOf(const TypePtr& scalar) {
  if (scalar->isBool()) return "bool";
  if (sameType(scalar, bfloatType())) return "bfloat16";
  const bool isSigned = arithmeticType(scalar)->isSigned;
  return (scalar->isFloat() ? "float" : isSigned ? "int" : "uint") + std::to_string(8 * scalar->bytes);
}

void addScalars(const TypePtr& type, std::vector<TypePtr>& scalars) {
  if (type->isArray()) return addScalars(type->element, scalars);
  for (const Field& field : type->fields) addScalars(field.type, scalars);
  if (type->fields.empty()) scalars.push_back(type);
}

// An element is so many scalars of its one floating-point type, or of its one integer type, or else bytes.
json::Object layoutOf(const TypePtr& element) {
  std::vector<TypePtr> scalars;
  addScalars(element, scalars);
  const bool isUniform =
      llvm::all_of(scalars, [&](const TypePtr& own) { return own->isScalar() && sameType(own, scalars.front()); });
  TypePtr unit = isUniform ? scalars.front() : soleFloatOf(element);
  if (unit && element->bytes % unit->bytes != 0) unit = nullptr;
  const TypePtr& innermost = innermostElement(element);
  return json::Object{{"dtype", unit ? dtypeOf(unit) : "uint8"},
                      {"width", std::max<std::uint64_t>(element->bytes, 1) / (unit ? unit->bytes : 1)},
                      {"alignment", innermost->isScalar() ? innermost->bytes : innermost->alignment}};
}

const char* wordFor(Role role) {
  static constexpr std::array kWords = {"constant", "in", "out", "inout", "scratch"};
  return kWords.at(static_cast<std::size_t>(role));
}

json::Object describeValue(const CParameter& parameter) {
  json::Object own{{"dtype", parameter.kind == Kind::Handle ? "uint64" : dtypeOf(arithmeticType(parameter.type))}};
  if (parameter.argument) own["offset"] = parameter.offsetInArgument;
  return own;
}

json::Object describeArray(const CParameter& parameter) {
  const Argument* argument = parameter.argument;
  json::Object own = layoutOf(argument ? argument->element() : parameter.type->element);
  if (argument && argument->size) own["size"] = argument->size->text;
  if (argument) {
    own["read"] = argument->read;
    own["written"] = argument->written;
    own["saved"] = argument->saved;
    own["overwrite"] = argument->overwrite;
    own["on_host"] = !argument->isVariable && (argument->isOnHost || parameter.whole->isReference());
  }
  if (const DeviceVariable* variable = parameter.variable) {
    own["variable_length"] = variable->type->isArray() ? variable->type->length : 1;
    own["initialized"] = variable->isInitialized;
  }
  own["is_result"] = parameter.isResult();
  own["is_scalar"] = parameter.whole && parameter.whole->isReference() && parameter.type->element->isScalar();
  return own;
}

json::Object describeFunction(const Signature& signature, const std::set<std::string>& macroNames) {
  static constexpr std::array kKinds = {"value", "array", "value", "adjoint", "seed"};
  json::Array parameters;
  for (const CParameter& parameter : cParametersOf(signature, macroNames)) {
    const bool isPointer = parameter.kind == Kind::Array || parameter.kind == Kind::Adjoint;
    json::Object own = isPointer ? describeArray(parameter) : describeValue(parameter);
    own["name"] = parameter.name;
    own["kind"] = kKinds.at(static_cast<std::size_t>(parameter.kind));
    own["path"] = parameter.path;
    if (parameter.argument) own["argument"] = parameter.argument->name;
    if (parameter.argument) own["role"] = wordFor(parameter.argument->role);
    parameters.push_back(std::move(own));
  }
  return json::Object{{"name", signature.qualify(signature.kernelName)},
                      {"stem", cStemOf(signature)},
                      {"doubt", signature.doubt},
                      {"is_kernel", !signature.isHostFunction},
                      {"parameters", std::move(parameters)}};
}

}  // namespace

std::string describeCInterface(const AdjointModule& module, const std::vector<std::string>& paths) {
  json::Object description = describeFunction(module.adjoints.front().signature, module.macroNames);
  json::Array encoded;
  for (const std::string& path : paths) encoded.push_back(llvm::toHex(path));  // a path needn't be UTF-8
  description["paths"] = std::move(encoded);
  return llvm::formatv("{0:2}\n", json::Value(std::move(description)));
}

}  // namespace adgen
