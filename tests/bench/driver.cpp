#include "driver.h"

#include <llvm/ADT/StringExtras.h>

#include "support/fill_template.h"

namespace adgen {
namespace {

using llvm::json::Array;
using llvm::json::Object;

std::string commaList(const std::vector<ClauseText>& clause) {
  std::vector<std::string> texts;
  texts.reserve(clause.size());
  for (const ClauseText& entry : clause) texts.push_back(entry.text);
  return llvm::join(texts, ", ");
}

std::string fillFunctor(const Argument& array, const CheckCase& size) {
  for (const Binding& fill : size.fills)
    if (fill.name == array.name) return "Fill_" + array.name;
  return holdsFloats(array.type->element) ? "Noise" : "Zero";
}

std::string elementCount(const Argument& argument, const Signature& signature) {
  if (!argument.isArray()) return "1";
  if (!argument.size) refuse(signature.location, quote(argument.name) + " has no size", "add it to the size clause");
  return argument.size->text;
}

Object array(const std::string& name, const TypePtr& element, const std::string& functor, const std::string& count) {
  const TypePtr& scalar = element->isStruct() ? element->fields.front().type : element;
  return Object{{"array", name},  {"element", spell(element)}, {"scalar", spell(scalar)}, {"functor", functor},
                {"count", count}, {"lists", Array()}};
}

// `list` is a member of the driver's Subject.
void enlist(Object& array, const char* list) { array.getArray("lists")->push_back(Object{{"list", list}}); }

Array arrays(const Signature& signature, const CheckCase& size) {
  Array all;
  for (const Argument* argument : signature.arguments()) {
    const std::string count = elementCount(*argument, signature);
    if (argument->isArray()) {
      Object primal = array(argument->name, argument->type->element, fillFunctor(*argument, size), count);
      if (argument->isOutput()) enlist(primal, "outputs");
      all.push_back(std::move(primal));
    }
    if (argument->adjointName.empty()) continue;
    Object adjoint = array(argument->adjointName, argument->adjointType()->element, "Noise", count);
    if (argument->role == Role::In) enlist(adjoint, "gradients");
    if (argument->isInput()) enlist(adjoint, "ofInputs");
    if (argument->isOutput()) enlist(adjoint, "ofOutputs");
    all.push_back(std::move(adjoint));
  }
  return all;
}

Array values(const Signature& signature, const CheckCase& size) {
  Array all;
  for (const Binding& let : size.lets)
    for (const Parameter& parameter : signature.parameters)
      if (parameter.name == let.name)
        all.push_back(Object{{"declaration", spell(parameter.type, let.name)}, {"value", let.value.text}});
  return all;
}

Array fills(const CheckCase& size) {
  Array all;
  for (const Binding& fill : size.fills)
    all.push_back(Object{{"functor", "Fill_" + fill.name}, {"value", fill.value.text}});
  return all;
}

std::string forwardArguments(const Signature& signature) {
  std::vector<std::string> names;
  names.reserve(signature.parameters.size());
  for (const Parameter& parameter : signature.parameters) names.push_back(parameter.name);
  return llvm::join(names, ", ");
}

// The arrays of the adjoints hold the tangents too.
std::string derivativeArguments(const Signature& signature, Mode mode) {
  std::vector<std::string> names;
  for (const Parameter& parameter : signature.parameters) {
    names.push_back(parameter.name);
    for (const Argument& argument : parameter.arguments) {
      if (argument.adjointName.empty()) continue;
      const bool isByValue = mode == Mode::Forward && !argument.isArray();
      names.push_back(isByValue ? "firstOf(" + argument.adjointName + ")" : argument.adjointName);
    }
  }
  return llvm::join(names, ", ");
}

Object describe(const Signature& signature, const std::string& name, const CheckCase& size) {
  return Object{
      {"size", name},
      {"values", values(signature, size)},
      {"fills", fills(size)},
      {"arrays", arrays(signature, size)},
      {"grid", commaList(size.grid)},
      {"block", commaList(size.block)},
      {"sharedBytes", size.sharedBytes ? size.sharedBytes->text : "0"},
  };
}

}  // namespace

std::string renderDriver(llvm::StringRef pattern, const Signature& signature, const std::vector<NamedSize>& sizes,
                         bool hasBaseline) {
  Array described;
  for (const NamedSize& size : sizes) described.push_back(describe(signature, size.name, size.clauses));
  Object data{
      {"name", signature.kernelName},
      {"hasBaseline", hasBaseline},
      {"sizes", std::move(described)},
      {"forwardArguments", forwardArguments(signature)},
      {"adjointArguments", derivativeArguments(signature, Mode::Reverse)},
      {"tangentArguments", derivativeArguments(signature, Mode::Forward)},
  };
  return fillPattern(pattern, std::move(data));
}

}  // namespace adgen
