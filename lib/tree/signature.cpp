#include "tree/signature.h"

#include <algorithm>
#include <utility>

#include "tree/mirrors.h"

namespace adgen {

const char* directiveOf(Mode mode) { return mode == Mode::Reverse ? "reverse" : "forward"; }

const char* derivativeIn(Mode mode) { return mode == Mode::Reverse ? "adjoint" : "tangent"; }

std::string Argument::identifier() const {
  std::string spelled = alias.empty() ? name.substr(name.find_first_not_of(':')) : alias;
  for (std::size_t at = 0; (at = spelled.find("::")) != std::string::npos;) spelled.replace(at, 2, "_");
  std::ranges::replace(spelled, '.', '_');
  return spelled;
}

TypePtr Parameter::openedAdjointOf(const Argument& argument) const {
  return opened ? argument.adjointTypeFor(adgen::opened(argument.element())) : argument.adjointType();
}

std::string Signature::templateSuffix() const {
  std::string suffix;
  for (const TemplateArgument& argument : templateArguments) suffix += (suffix.empty() ? "<" : ", ") + argument.value;
  return suffix.empty() ? suffix : suffix + ">";
}

std::string Signature::qualify(const std::string& name) const {
  std::string prefix;
  for (const std::string& space : namespaces) prefix += space + "::";
  return prefix + name + templateSuffix();
}

std::vector<const Argument*> Signature::arguments() const {
  std::vector<const Argument*> all;
  for (const Parameter& parameter : parameters)
    for (const Argument& argument : parameter.arguments) all.push_back(&argument);
  return all;
}

const Argument* Signature::findArgument(const std::string& name) const {
  for (const Argument* argument : arguments())
    if (argument->name == name || argument->alias == name) return argument;
  return nullptr;
}

Argument* Signature::findArgument(const std::string& name) {
  return const_cast<Argument*>(std::as_const(*this).findArgument(name));
}

}  // namespace adgen
