#include "fast/lifting.h"

#include <llvm/ADT/STLExtras.h>

#include "tree/collectives.h"

namespace adgen {
namespace {

constexpr unsigned kLargestLifted = 80;  // in nodes

}  // namespace

Lifter::Lifter(const Stmt& loop, const Var& counter) : changing_(changedBy(loop)) {
  changing_.erase(counter);
  const VarSet reassigned = reassignedIn(loop.as<Loop>()->body);
  forEachStmt(loop, [&](const Stmt& stmt) {
    const auto* declare = stmt.as<Declare>();
    if (!declare || !declare->value || declare->var == counter || declare->var->isArray() ||
        declare->var->type->isFloat() || reassigned.contains(declare->var) || collectiveCallOf(stmt))
      return;
    if (const Expr value = lift(declare->value)) values_[declare->var] = value;
  });
}

Expr Lifter::lift(const Expr& value) const {
  const Expr lifted = substitute(value, values_);
  return mentionsAny(lifted, changing_) || hasEffects(lifted) || sizeOf(lifted) > kLargestLifted ? nullptr : lifted;
}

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
