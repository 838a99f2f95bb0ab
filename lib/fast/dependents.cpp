#include "fast/dependents.h"

#include <llvm/ADT/STLExtras.h>

namespace adgen {

bool dependsOn(const Expr& expr, const VarSet& dependents, llvm::function_ref<bool(const Expr&)> stops) {
  if (stops(expr)) return false;
  return (expr->var && dependents.contains(expr->var)) ||
         llvm::any_of(expr->operands, [&](const Expr& operand) { return dependsOn(operand, dependents, stops); });
}

VarSet dependentsOf(VarSet sources, const Block& body, llvm::function_ref<bool(const Expr&)> stops) {
  for (std::size_t before = 0; before != sources.size();) {
    before = sources.size();
    forEachStmt(body, [&](const Stmt& stmt) {
      const auto* loop = stmt.as<Loop>();
      const auto depends = [&](const Expr& expr) { return dependsOn(expr, sources, stops); };
      if (loop ? !loop->counter || !depends(loop->counter->begin) : llvm::none_of(expressionsOf(stmt), depends)) return;
      if (const Var declared = declaredBy(stmt)) sources.insert(declared);
      for (const Var& var : ownWrites(stmt))
        if (!var->isMemory()) sources.insert(var);
    });
  }
  return sources;
}

}  // namespace adgen
