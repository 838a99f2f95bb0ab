#include "fast/factors.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/activity.h"
#include "tree/uses.h"

namespace adgen {
namespace {

// Whether one arm of a branch holds `a` and the other `b`, each at its top level.
bool areArmsOf(const If& branch, const Stmt* a, const Stmt* b) {
  const auto holds = [](const Block& arm, const Stmt* stmt) {
    return llvm::is_contained(llvm::make_pointer_range(arm), stmt);
  };
  return (holds(branch.then, a) && holds(branch.otherwise, b)) || (holds(branch.then, b) && holds(branch.otherwise, a));
}

class Tracer {
 public:
  Tracer(const Stmt& nest, const Facts& known, const Accesses& accesses)
      : nest_(nest), known_(known), accesses_(accesses) {}

  // The guards include all that is known where the element is loaded, and at each choice on its way from there.
  std::optional<Factor> trace(const Expr& value, const Stmt& stmt) const {
    if (value->is(ExprKind::Select) && (isZero(value->operands[1]) || isZero(value->operands[2]))) {
      const bool outcome = !isZero(value->operands[1]);
      const std::optional<Polynomial> condition = accesses_.valueOf(value->operands[0]);
      if (!condition) return std::nullopt;
      return guarded(trace(value->operands[outcome ? 1 : 2], stmt), factsOf(accesses_.atoms(), *condition, outcome));
    }
    if (!value->is(ExprKind::Ref) || !value->type->isFloat()) return std::nullopt;
    if (value->var->isLocal()) return isVariable(value) ? traceLocal(value->var, stmt) : std::nullopt;
    const AccessList& all = accesses_.of(value->var);
    const AccessList loads =
        only(all, [&](const Access& access) { return access.stmt == &stmt && access.ref == value; });
    if (loads.empty() || llvm::any_of(loads, [&](const Access* load) { return load->facts != loads.front()->facts; }))
      return std::nullopt;
    const AccessList stores = only(all, std::mem_fn(&Access::writes));
    if (value->var->isShared()) return traceTile(*loads.front(), stores);
    return stores.empty() ? std::optional(Factor{value->var, loads.front()->index, loads.front()->facts})
                          : std::nullopt;
  }

 private:
  static std::optional<Factor> guarded(std::optional<Factor> factor, const Facts& guards) {
    if (factor) llvm::append_range(factor->guards, guards);
    return factor;
  }

  // Of one statement that gives a value, and perhaps one in the opposite arm that gives zero: the former.
  const Stmt* soleGiver(std::vector<const Stmt*> givers) const {
    std::ranges::partition(givers, [](const Stmt* giver) { return !isZero(valueOf(*giver)); });
    const auto isChoice = [&](const Stmt& stmt) {
      return stmt.as<If>() && areArmsOf(*stmt.as<If>(), givers[0], givers[1]);
    };
    const bool isSole =
        givers.size() == 1 || (givers.size() == 2 && isZero(valueOf(*givers[1])) && anyStmt(nest_, isChoice));
    return isSole ? givers.front() : nullptr;
  }

  std::optional<Factor> traceLocal(const Var& var, const Stmt& user) const {
    const Stmt* declaration = nullptr;
    std::vector<const Stmt*> givers;
    bool isPlain = true, isUsed = false;
    forEachStmt(nest_, [&](const Stmt& stmt) {
      if (stmt.as<Declare>() && declaredBy(stmt) == var) declaration = &stmt;
      isUsed = isUsed || &stmt == &user;
      if (stmt.as<Loop>() && writesOf(stmt).contains(var)) isPlain = false;
      if (!llvm::is_contained(ownWrites(stmt), var)) return;
      givers.push_back(&stmt);
      isPlain = isPlain && stmt.as<Assign>() && !isUsed;
    });
    if (!declaration || !isPlain) return std::nullopt;
    const Expr initial = valueOf(*declaration);
    if (givers.empty()) return initial ? trace(initial, *declaration) : std::nullopt;
    const Stmt* giver = !initial || isZero(initial) ? soleGiver(givers) : nullptr;
    return giver ? guarded(trace(valueOf(*giver), *giver), accesses_.factsAt(*giver)) : std::nullopt;
  }

  std::optional<Factor> traceTile(const Access& load, const AccessList& stores) const {
    std::vector<const Stmt*> givers;
    for (const Access* store : stores) {
      if (store->kind != Access::Kind::Store || !store->isInside(nest_) || store->order > load.order)
        return std::nullopt;
      givers.push_back(store->stmt);
    }
    const Stmt* giver = soleGiver(givers);
    if (!giver) return std::nullopt;
    const Access* store = *std::ranges::find(stores, giver, &Access::stmt);
    const std::optional<Factor> filled = guarded(trace(valueOf(*giver), *giver), store->facts);
    if (!filled) return std::nullopt;
    Facts known = known_;
    llvm::append_range(known, load.facts);
    return guarded(throughTile(*filled, stores, load, known, accesses_), load.facts);
  }

  const Stmt& nest_;
  const Facts& known_;
  const Accesses& accesses_;
};

}  // namespace

std::optional<Factor> traceFactor(const Expr& value, const Stmt& user, const Stmt& nest, const Accesses& accesses) {
  return Tracer(nest, accesses.factsAt(user), accesses).trace(value, user);
}

}  // namespace adgen
