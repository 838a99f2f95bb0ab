#include "emit/device_functions.h"

#include <llvm/ADT/StringExtras.h>

#include "emit/declarations.h"
#include "emit/local_types.h"
#include "emit/print_body.h"
#include "tree/lists.h"
#include "tree/uses.h"

namespace adgen {

std::string printDeviceFunction(const Adjoint& adjoint, const std::set<std::string>& macroNames,
                                std::set<std::string>& takenNames) {
  const Signature& signature = adjoint.signature;
  std::set<std::string> used, names;
  for (const KernelParameter& parameter : adjoint.paths.front().kernel.parameters) used.insert(parameter.root->name);
  std::vector<std::string> declared;
  std::string openings, ending;
  for (const AdjointParameter& parameter : adjointParameters(signature)) names.insert(parameter.name);
  for (const AdjointParameter& parameter : adjointParameters(signature)) {
    std::string name = used.contains(parameter.name) ? parameter.name : "/*" + parameter.name + "*/";
    if (parameter.opened && used.contains(parameter.name)) {
      name = claimName(name + "_given", names);
      openings += (parameter.opened->isPointer() ? "auto* " : "auto& ") + parameter.name + " = " +
                  asOpened(name, parameter.type, parameter.opened, parameter.passing != Passing::Reference) + ";\n";
    }
    declared.push_back(parameter.declaration(name));
  }
  const Parameter* result = returnedBy(signature);
  if (result) {
    names.insert(result->name);
    const std::string type = resultTypeOf(signature), room = claimName("room", names);
    openings += result->type->element->isScalar()
                    ? type + " " + result->name + "{};\n"
                    : "adgen::Blank<" + type + "> " + room + ";\nauto& " + result->name + " = " + room + ".as<" +
                          spell((result->opened ? result->opened : result->type)->element) + ">();\n";
    ending = "return " + (result->type->element->isScalar() ? result->name : room + ".as<" + type + ">()") + ";\n";
  }
  return printLocalTypes(adjoint, takenNames) +
         inNamespace(
             signature,
             "// " + describe(signature) + ".\n" + (signature.templateArguments.empty() ? "" : "template <>\n") +
                 "__device__ " + resultTypeOf(signature) + " " + signature.launcherName + signature.templateSuffix() +
                 "(" + llvm::join(declared, ", ") + ") {\n" + openings +
                 printBody(adjoint.paths.front().kernel, names, macroNames, /*endsFunction=*/!result) + ending + "}\n");
}

std::string printHelper(const AdjointHelper& helper, const std::set<std::string>& macroNames) {
  const VarSet used = mentionsOf(helper.body);
  std::vector<std::string> declared;
  std::set<std::string> names;
  for (const Var& parameter : helper.parameters) {
    const std::string name = used.contains(parameter) ? parameter->name : "/*" + parameter->name + "*/";
    declared.push_back(spell(parameter->type) + (parameter->storage == Storage::Reference ? "& " : " ") + name);
    names.insert(parameter->name);
  }
  const std::string original = helper.original->name + " (" + inComment(citation(helper.original->location)) + ")";
  AdjointKernel whole{.body = helper.body};
  if (helper.result) whole.epilogue = {{Invoke{spelledAs({"return ", ""}, {refTo(helper.result)}, intType()), {}}}};
  return (helper.result ? "// The tangent of the result of " + original + ".\n"
                        : "// Adjoint of " + original + ". It adds into its references.\n") +
         "static __device__ " + (helper.result ? spell(helper.result->type) : "void") + " " + helper.name + "(" +
         llvm::join(declared, ", ") + ") {\n" + printBody(whole, names, macroNames) + "}\n";
}

}  // namespace adgen
