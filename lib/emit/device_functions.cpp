#include "emit/device_functions.h"

#include <llvm/ADT/StringExtras.h>

#include "emit/declarations.h"
#include "emit/local_types.h"
#include "emit/print_body.h"
#include "tree/uses.h"

namespace adgen {

std::string printDeviceFunction(const Adjoint& adjoint, const std::set<std::string>& macroNames,
                                std::set<std::string>& takenNames) {
  const Signature& signature = adjoint.signature;
  std::set<std::string> used, names;
  for (const KernelParameter& parameter : adjoint.paths.front().kernel.parameters) used.insert(parameter.root->name);
  std::vector<std::string> declared;
  std::string openings;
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
  return printLocalTypes(adjoint, takenNames) +
         inNamespace(signature, "// Adjoint of " + describe(signature) + ".\n" +
                                    (signature.templateArguments.empty() ? "" : "template <>\n") + "__device__ void " +
                                    signature.launcherName + signature.templateSuffix() + "(" +
                                    llvm::join(declared, ", ") + ") {\n" + openings +
                                    printBody(adjoint.paths.front().kernel, names, macroNames) + "}\n");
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
  return "// Adjoint of " + helper.original->name + " (" + inComment(citation(helper.original->location)) +
         "). It adds into its references.\n" + "static __device__ void " + helper.name + "(" +
         llvm::join(declared, ", ") + ") {\n" + printBody({.body = helper.body}, names, macroNames) + "}\n";
}

}  // namespace adgen
