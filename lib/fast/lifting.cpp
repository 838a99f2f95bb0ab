#include "fast/lifting.h"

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

}  // namespace adgen
