#include "fast/filling.h"

#include <llvm/ADT/STLExtras.h>

#include "tree/uses.h"

namespace adgen {
namespace {

// Whether threads and trips give the digit each value in its range, for launches that pass the tests that are added.
bool takesAllValues(const Digit& digit, const Access& access, const Accesses& accesses) {
  Atoms& atoms = accesses.atoms();
  std::optional<LinearForm> form = linearIn(digit.form, [&](AtomId id) { return !atoms[id].host; });
  if (!form || digit.range.low != 0 || !digit.range.high) return false;
  Polynomial count = 1;
  for (const auto& [id, stride] : form->coefficients) {
    if (!atoms.requireEqual(count, stride)) return false;
    if (!Atoms::isThreadPosition(id))  // a loop's trip, which goes on until its own guard stops it
      return id == form->coefficients.rbegin()->first && llvm::any_of(access.loops(), [&](const Stmt* loop) {
               return accesses.factsOf(*loop).trip == Atoms::valueOf(id) &&
                      !loop->as<Loop>()->counter.value().descends();
             });
    count = stride * Atoms::valueOf(id + Atoms::idOf(Builtin::BlockDim, 0));
  }
  return atoms.requireAtMost(*digit.range.high + 1, count);
}

// The digits of an index that nothing limits but their own ranges, each value of which is met on one trip.
std::optional<Decomposition> wholeDigitsOf(const Access& access, const Accesses& accesses,
                                           const AdjointKernel& adjoint) {
  Atoms& atoms = accesses.atoms();
  Facts facts = access.facts;
  for (const Stmt* stmt : access.loops()) {
    const Loop& loop = *stmt->as<Loop>();
    const LoopFacts& own = accesses.factsOf(*stmt);
    if (!loop.counter || loop.condition || !access.index.atoms().contains(own.digit)) return std::nullopt;
    if (adjoint.capacity && loop.counter->end->spelling == adjoint.capacity->name)  // it has room for every trip
      for (const Polynomial& fact : own.inside) std::erase(facts, fact);
  }
  std::optional<Decomposition> index = atoms.decompose(access.index, facts, [&](AtomId id) { return !atoms[id].host; });
  const auto isBound = [&](const Polynomial& fact) {
    return llvm::any_of(index->digits, [&](const Digit& digit) { return digit.range.high == fact + digit.form; });
  };
  const bool isWhole = index && llvm::all_of(facts, isBound) && llvm::all_of(index->digits, [&](const Digit& digit) {
                         return takesAllValues(digit, access, accesses);
                       });
  return isWhole ? index : std::nullopt;
}

}  // namespace

bool claimFilling(const Var& adjoint, const AdjointArray& array, const Affine& index, const std::vector<Range>& ranges,
                  const Atoms& atoms, AdjointKernel& kernel, Assumptions& assumptions) {
  const Argument& argument = array.argument;
  if (!argument.overwrite || !argument.size || !argument.isArray() || argument.isVariable ||
      adjoint->root->name != argument.adjointName || !sameType(argument.element(), adjoint->scalarType()))
    return false;
  if (mentionsOf(kernel.epilogue).contains(adjoint)) return false;  // any block may add its sum first
  Polynomial first = index.base, filled = 1;
  for (std::size_t taken = 0; taken < ranges.size(); ++taken) {
    const auto next = llvm::find(index.strides, filled);
    const Range range = next == index.strides.end() ? Range{} : ranges[next - index.strides.begin()];
    const std::optional<Polynomial> count = range.count();
    if (!range.low || !count || count == 1) return false;
    first = first + filled * *range.low;
    filled = filled * *count;
  }
  if (!first.isZero()) return false;
  assumptions.require(binary(Op::Equal, cast(atoms.hostExpr(filled), offsetType()),
                             cast(verbatim(argument.sizeInLauncher, opaqueType("size")), offsetType())));
  assumptions.distinctAdjoints = true;
  kernel.assigned.push_back(adjoint->root);
  return true;
}

void assignOverwritten(const Kernel& kernel, AdjointKernel& adjoint, const ArrayPlan& arrays,
                       Assumptions& assumptions) {
  for (const auto& [var, array] : arrays.byAdjoint) {
    if (!array.argument.overwrite || array.mayBeNull) continue;
    Assumptions needed = assumptions;
    const Kernel whole = kernel.withBody(adjoint.body);
    const Accesses accesses(whole, &needed);
    const AccessList& all = accesses.of(var);
    const std::optional<Decomposition> index = all.size() == 1 && all.front()->kind == Access::Kind::Update
                                                   ? wholeDigitsOf(*all.front(), accesses, adjoint)
                                                   : std::nullopt;
    if (!index) continue;
    Affine affine{index->base, {}};
    std::vector<Range> ranges;
    for (const Digit& digit : index->digits) {
      affine.strides.push_back(digit.stride);
      ranges.push_back(digit.range);
    }
    if (!claimFilling(var, array, affine, ranges, accesses.atoms(), adjoint, needed)) continue;
    assumptions = needed;
    forEachStmtIn(adjoint.body, [&](Stmt& stmt) {
      if (auto* add = stmt.as<Assign>(); add && add->target->var == var) add->value = incrementOf(*add);
    });
  }
}

}  // namespace adgen
