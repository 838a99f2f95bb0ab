#include "fast/wraps.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/prover.h"
#include "analysis/rotations.h"
#include "analysis/spelling.h"
#include "tree/uses.h"

namespace adgen {
namespace {

AccessList storesTo(const Var& array, const Accesses& accesses) {
  return only(accesses.of(array), [](const Access& access) { return access.kind == Access::Kind::Store; });
}

// A coordinate is tested only in the block of a store that uses it, so a test fails only if such a store is made.
class WrapChecker {
 public:
  WrapChecker(const Kernel& kernel, const Accesses& accesses, const Var& array)
      : accesses_(accesses), speller_(kernel, accesses) {
    for (const Access* store : storesTo(array, accesses))
      for (const AtomId id : store->index.atoms())
        if (const std::optional<Wrap> wrap = wrapOf(id, accesses.atoms()); wrap && !accesses.atoms()[id].isUniform)
          periods_[store->around.back().block][Atoms::valueOf(id)] = wrap->period;
  }

  bool hasWraps() const { return !periods_.empty(); }

  Block rebuild(const Block& block) const {
    const auto periods = periods_.find(&block);
    const VarSet reassigned = reassignedIn(block);
    VarSet checked;
    Block out;
    for (const Stmt& original : block) {
      Stmt& stmt = out.emplace_back(original);
      for (const auto& [copy, inner] : llvm::zip(blocksOf(stmt), blocksOf(original))) *copy = rebuild(*inner);
      if (periods == periods_.end() || isCompound(stmt) || stmt.as<Invoke>()) continue;
      for (Expr* expr : expressionsOf(stmt)) *expr = check(*expr, periods->second, checked);
      const auto* declare = stmt.as<Declare>();
      if (declare && declare->value && isCheckedWrap(declare->value) && !reassigned.contains(declare->var))
        checked.insert(declare->var);
    }
    return out;
  }

 private:
  using Periods = std::map<Polynomial, Polynomial>;

  Expr check(const Expr& node, const Periods& periods, const VarSet& checked) const {
    const auto period = periods.find(accesses_.valueOf(node).value_or(0));
    if (period != periods.end() && node->type->isInteger() && !node->type->isEnum &&
        !(isVariable(node) && checked.contains(node->var)))
      return call(kCheckedWrap, {node, speller_.spell(period->second, offsetType())}, node->type);
    std::vector<Expr> operands;
    for (const Expr& operand : node->operands) operands.push_back(check(operand, periods, checked));
    return withOperands(node, std::move(operands));
  }

  const Accesses& accesses_;
  Speller speller_;
  std::map<const Block*, Periods> periods_;
};

bool isStoredOnce(const Var& array, const Accesses& accesses) {
  Assumptions sensible;
  return Prover(accesses, &sensible).isStoredOnce(storesTo(array, accesses));
}

}  // namespace

void collectWrapTests(AdjointKernel& adjoint) {
  const Var tests = makeLocal("wrap_tests", opaqueType("adgen::WrapTests"));
  rewrite(adjoint.body, [&](const Expr& node) {
    return isCheckedWrap(node) ? withOperands(node, {node->operands[0], node->operands[1], refTo(tests)}) : node;
  });
  if (mentionsOf(adjoint.body).contains(tests)) adjoint.prologue.push_back({Declare{tests, nullptr}});
}

void checkWraps(Kernel& kernel) {
  for (const Var& array : writesOf(kernel.body)) {
    if (!array->isMemory() || array->isShared()) continue;
    Assumptions sensible;
    const Accesses before(kernel, &sensible);
    const WrapChecker checker(kernel, before, array);
    if (!checker.hasWraps() || isStoredOnce(array, before)) continue;
    Kernel checked = kernel;
    checked.body = checker.rebuild(kernel.body);
    if (isStoredOnce(array, Accesses(checked, &sensible))) kernel = std::move(checked);
  }
}

}  // namespace adgen
