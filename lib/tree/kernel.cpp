#include "tree/kernel.h"

#include <llvm/ADT/STLExtras.h>

namespace adgen {

const Argument* argumentOf(const Kernel& kernel, const Var& var) {
  if (!llvm::is_contained(kernel.roots, var->root)) return nullptr;
  const std::string spelled = var->root->name + var->path;
  for (const Argument* argument : kernel.signature.arguments()) {
    if (argument->isArray() != var->isMemory() || !spelled.starts_with(argument->name)) continue;
    const std::string rest = spelled.substr(argument->name.size());
    if (rest.empty() || rest[0] == '.' || rest[0] == '[') return argument;
  }
  return nullptr;
}

}  // namespace adgen
