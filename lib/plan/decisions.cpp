#include "plan/decisions.h"

#include "tree/uses.h"

namespace adgen {
namespace {

using Value = VariableDecision::Value;

struct Life {
  Location start;
  bool isVaried = false;
};

VarMap<Life> livesIn(const Kernel& kernel, const Activity& activity) {
  VarMap<Life> lives;
  forEachStmt(kernel.body, [&](const Stmt& stmt) {
    VarSet changed, mentioned;
    for (const Var& var : ownWrites(stmt)) changed.insert(var);
    if (const Var declared = declaredBy(stmt)) changed.insert(declared);
    addOwnReads(stmt, mentioned = changed);
    const Expr value = valueOf(stmt);
    for (const Var& var : mentioned) {
      const bool isOwn = var->isLocal() || var->isShared();
      Life& life =
          lives.try_emplace(var, isOwn && stmt.origin ? stmt.origin->location : kernel.signature.kernelLocation)
              .first->second;
      life.isVaried = life.isVaried || (changed.contains(var) && value && activity.isVaried(stmt, value));
    }
  });
  return lives;
}

std::string reasonFor(const Var& var, const Argument* argument, bool isActive, bool isVaried) {
  if (isActive && argument && argument->isInput()) return "an input that an output depends on";
  if (isActive && argument && argument->isOutput()) return "an output that depends on an input";
  if (isActive) return "it lies between an input and an output";
  if (!var->scalarType()->isFloat()) return "it holds no floating-point data";
  if (isVaried || (argument && argument->isInput())) return "no output's derivative depends on it";
  const bool hasRole = argument && argument->role != Role::Constant;
  return var->isLocal() || var->isShared() || hasRole ? "it depends on no input" : "it has no role";
}

}  // namespace

std::vector<VariableDecision> decisionsOn(const Kernel& kernel, const Activity& activity, const Block& derivative,
                                          const Substitution& workingCopies) {
  VarSet used = mentionsOf(derivative);
  forEachStmt(derivative, [&](const Stmt& stmt) {
    if (const Var declared = declaredBy(stmt)) used.insert(declared);
  });
  std::map<unsigned, Value> byFamily;
  for (const Var& var : used) {
    const Value value = var->storage == Storage::Tape       ? Value::Taped
                        : var->isLocal() || var->isShared() ? Value::Recomputed
                                                            : Value::Read;
    if (!var->isAdjoint) byFamily[var->family] = std::max(byFamily[var->family], value);
  }
  for (const auto& [primal, copy] : workingCopies)
    if (!primal->isShared() && used.contains(copy->var)) byFamily[primal->family] = Value::Copied;

  std::vector<VariableDecision> decisions;
  for (const auto& [var, life] : livesIn(kernel, activity)) {
    if (var->storage == Storage::Builtin || var->standing != Standing::Named || var->isFlag || var->isMask) continue;
    const bool isActive = var->scalarType()->isFloat() && activity.hasAdjoint(var);
    decisions.push_back({var, life.start, isActive, reasonFor(var, argumentOf(kernel, var), isActive, life.isVaried),
                         byFamily[var->family]});
  }
  return decisions;
}

}  // namespace adgen
