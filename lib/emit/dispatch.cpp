#include "emit/dispatch.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include "emit/local_types.h"
#include "emit/print_body.h"

namespace adgen {
namespace {

// "adgen::in("x", x, "d_x", d_x, n)"
std::string checkedArgument(const Argument& argument, bool isReference) {
  const std::string& name = argument.name;
  std::string text = llvm::formatv("\"{0}\"", name);
  const auto typed = [&](const std::string& pointer) {
    if (isReference) return "&" + pointer;
    return argument.element()->bytes > 0 ? pointer : "reinterpret_cast<const char*>(" + pointer + ")";
  };
  if (argument.isArray()) text += ", " + typed(argument.addressInLauncher());
  if (!argument.adjointName.empty())
    text += llvm::formatv(", \"{0}\", {1}", argument.adjointName, typed(argument.adjointName));
  if (argument.size) text += ", " + argument.sizeInLauncher;
  const char* function = !argument.isArray()            ? "value"
                         : argument.role == Role::In    ? "in"
                         : argument.role == Role::Out   ? "out"
                         : argument.role == Role::InOut ? "inout"
                                                        : "array";
  return llvm::formatv("adgen::{0}({1}){2}{3}{4}{5}{6}", function, text,
                       argument.mode == Mode::Forward && argument.role == Role::In ? ".tangent()" : "",
                       argument.written && argument.adjointName.empty() ? ".written()" : "",
                       argument.overwrite ? ".overwrite()" : "", argument.optional ? ".optional()" : "",
                       argument.isMixed && argument.role == Role::Constant ? ".mixed()" : "");
}

}  // namespace

std::string stemOf(const Signature& signature) {
  std::string stem = signature.launcherName;
  for (const TemplateArgument& argument : signature.templateArguments) stem += "_" + argument.value;
  std::ranges::replace_if(stem, [](char c) { return llvm::isASCII(c) && !llvm::isAlnum(c); }, '_');
  return stem;
}

std::string printArgumentList(const Signature& signature, const std::string& name, const std::string& addressOf) {
  std::string text;
  std::vector<std::string> checked;
  for (const Parameter& parameter : signature.parameters)
    for (const Argument& argument : parameter.arguments) {
      if (argument.isVariable)
        text += llvm::formatv("const auto* {0} = {1}(::{2});\n", argument.addressInLauncher(), addressOf,
                              llvm::StringRef(argument.name).ltrim(':'));
      if (argument.isArray() || argument.mode == Mode::Reverse)
        checked.push_back(checkedArgument(argument, parameter.isReference()));
    }
  return text + llvm::formatv("const adgen::Argument {0}[] = {{{1}};\n", name,
                              checked.empty() ? "{}" : llvm::join(checked, ", "))
                    .str();
}

std::string printDispatch(const Signature& signature, const std::string& name, const std::string& leading,
                          const std::vector<AdjointParameter>& parameters, std::string body) {
  for (const TemplateArgument& argument : llvm::reverse(signature.templateArguments))
    if (mentionsWord(body, argument.parameter)) body.insert(0, argument.declaration() + "\n");
  std::string text = "static void " + name + "(" + leading;
  for (AdjointParameter parameter : parameters) {
    if (parameter.opened) parameter.type = parameter.opened;
    if (parameter.opened && !parameter.type->isPointer() && parameter.passing == Passing::Value)
      parameter.passing = Passing::ConstReference;
    text += ", " +
            parameter.declaration(mentionsWord(body, parameter.name) ? parameter.name : "/*" + parameter.name + "*/");
  }
  return text + ") {\n" + body + "}\n";
}

std::pair<std::string, std::string> forwardedLists(const std::vector<AdjointParameter>& parameters) {
  std::string declared, passed;
  for (const AdjointParameter& parameter : parameters) {
    declared += ", " + parameter.declaration(parameter.name);
    passed += ", " + (parameter.opened ? asOpened(parameter.name, parameter.type, parameter.opened,
                                                  parameter.passing != Passing::Reference)
                                       : parameter.name);
  }
  return {declared, passed};
}

}  // namespace adgen
