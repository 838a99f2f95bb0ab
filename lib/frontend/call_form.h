// A call that is printed as the source wrote it, and whose derivative isn't known.
#pragma once

#include <llvm/ADT/StringExtras.h>

#include "tree/expr.h"

namespace adgen {

// Built a piece at a time.
struct CallForm {
  Callee callee{.form = {""}};
  std::vector<Expr> operands;

  void add(const std::string& text) { callee.form.back() += text; }
  void add(const Expr& operand) {
    operands.push_back(operand);
    callee.form.emplace_back();
  }
  Expr finish(Diagnostic reason, const TypePtr& type, bool hasEffects) {
    callee.name = llvm::join(callee.form, "");
    callee.unknown = std::move(reason);
    callee.hasEffects = hasEffects;
    return call(std::make_shared<const Callee>(std::move(callee)), std::move(operands), type);
  }
};

}  // namespace adgen
