// Calls that are no more than a way to spell their operands, such as the braced lists of the support code.
#pragma once

#include <llvm/ADT/StringExtras.h>
#include "tree/expr.h"

namespace adgen {

// A call that is printed as `form`, with an operand between each two of its parts.
inline Expr spelledAs(std::vector<std::string> form, std::vector<Expr> operands, const TypePtr& type,
                      bool hasEffects = false) {
  Callee callee{.name = llvm::join(form, ""), .form = std::move(form), .hasEffects = hasEffects};
  return call(std::make_shared<const Callee>(std::move(callee)), std::move(operands), type);
}

// "{a, b, c}". There is at least one member.
inline Expr braced(const std::vector<Expr>& members, const TypePtr& type) {
  Callee list{.form = {"{"}};
  list.form.resize(members.size(), ", ");
  list.form.emplace_back("}");
  return call(std::make_shared<const Callee>(std::move(list)), members, type);
}

}  // namespace adgen
