#include "plan/arrays.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/roles.h"
#include "tree/mirrors.h"
#include "tree/uses.h"

namespace adgen {
namespace {

bool isKind(const Access* access, Access::Kind kind) { return access->kind == kind; }

std::int64_t scalarsPerElement(const Var& array) {
  return static_cast<std::int64_t>(array->type->element->bytes / array->scalarType()->bytes);
}

class ArrayPlanner {
 public:
  ArrayPlanner(const Kernel& kernel, const Prover& prover, const Activity& activity, KernelParameters& parameters)
      : kernel_(kernel), prover_(prover), activity_(activity), parameters_(parameters) {}

  ArrayPlan run() {
    for (const Var& var : mentionsOf(kernel_.body)) {
      if (var->isShared()) {
        planShared(var);
        continue;
      }
      const Argument* argument = argumentOf(kernel_, var);
      if (var->isMemory() && prover_.isReadBack(var)) planWorkingCopy(var, argument);
      if (argument && argument->role != Role::Constant && var->scalarType()->isFloat()) planAdjoint(var, *argument);
    }
    return std::move(plan_);
  }

 private:
  const AccessList& accessesOf(const Var& var) const { return prover_.accesses().of(var); }

  Location firstStoreTo(const Var& var) const {
    return only(accessesOf(var), [](const Access& access) { return access.writes(); }).front()->stmt->origin->location;
  }

  // The same member of the same element, in another array.
  Var mirror(const Var& var, const Argument& argument, const RootPtr& root, bool isAdjoint) const {
    const std::string inside = (var->root->name + var->path).substr(argument.name.size());
    return makeVariable(
        {.name = isAdjoint ? "d_" + var->name : var->name,
         .type = argument.isArray() ? var->type : pointerTo(var->type),
         .storage = Storage::Memory,
         .isAdjoint = isAdjoint,
         .root = root,
         .path = (argument.isArray() ? "" : "[]") + inside,
         .storedAs = isAdjoint && root == parameters_.passedAdjointOf(argument) ? var->storedAs : nullptr});
  }

  // The argument's element, as the adjoint kernel sees it.
  TypePtr elementOf(const Argument& argument) const {
    const auto owner = llvm::find_if(kernel_.signature.parameters, [&](const Parameter& parameter) {
      return llvm::any_of(parameter.arguments, [&](const Argument& own) { return &own == &argument; });
    });
    return owner->opened ? opened(argument.element()) : argument.element();
  }

  // An input's sums are only added back where they aren't zero, so any bound on its indices will do.
  Expr countToCopy(const Var& var, const Argument& argument) const {
    if (!argument.isArray()) return integerLiteral(1);
    if (argument.role != Role::In) {
      const bool isWritten = llvm::any_of(accessesOf(var), std::mem_fn(&Access::writes));
      return requireSize(argument, isWritten ? firstStoreTo(var) : kernel_.signature.location,
                         "since the adjoint works on a copy of it");
    }
    const Atoms& atoms = prover_.accesses().atoms();
    const Range extent = argument.size ? Range{} : prover_.extentOf(accessesOf(var));
    if (extent.low && extent.high && atoms.isNeverNegative(*extent.low)) return atoms.hostExpr(*extent.high + 1);
    return requireSize(argument, kernel_.signature.location, "to sum its gradient in float");
  }

  // The members of a struct share one copy of their array, except that those of a narrow type get one in float. With
  // no `source` it starts as zero.
  RootPtr copyInWorkspace(const Var& var, const Argument& argument, const std::string& wish, std::string request,
                          const std::string& source) {
    // Without a size, each member's own accesses bound its copy.
    RootPtr& root = copies_[{argument.size ? wish : wish + var->path, var->storedAs}];
    if (root) return root;
    std::vector<Expr> arguments = {countToCopy(var, argument)};
    if (!source.empty()) arguments.insert(arguments.begin(), verbatim(source, argument.type));
    const TypePtr element = var->storedAs ? inFloats(elementOf(argument), var->storedAs) : elementOf(argument);
    if (source.empty() || var->storedAs)
      request += source.empty() ? "<" + spell(element) + ">" : "_in_float<" + var->storedAs->name + ">";
    return root = parameters_.addWorkspace(wish, pointerTo(element), request, std::move(arguments));
  }

  // Whether each element of an adjoint is changed by one thread, and not again and again, so that it can stay narrow.
  bool isRoundedOnce(const AdjointArray& array) const {
    if (kernel_.signature.isDeviceFunction) return parameters_.adjointOf(array.argument)->isReference;
    const auto repeats = [&](const Access* access) { return prover_.mayFollow(*access, *access); };
    return array.argument.isArray() && prover_.mayAssume() && !plan_.workingCopies.contains(array.primal) &&
           prover_.isOwned(array.accesses) && llvm::none_of(array.accesses, repeats);
  }

  void planWorkingCopy(const Var& var, const Argument* argument) {
    if (!argument)
      refuse(firstStoreTo(var),
             "the kernel writes the device variable " + quote(var->root->name) +
                 " and reads it back, which only a kernel's adjoint can follow",
             "put 'reverse' on the kernel, or keep the value in a local");
    const bool isOutput = argument->role == Role::Out;
    const RootPtr root =
        copyInWorkspace(var, *argument, argument->identifier() + "_copy", isOutput ? "poisoned" : "copy_of",
                        isOutput ? "" : argument->addressInLauncher());
    plan_.workingCopies[var] = refTo(mirror(var, *argument, root, false));
    const auto isDoubtful = [&](const Access* access) {
      return !isKind(access, Access::Kind::Store) && prover_.coverageOf(*access) != Coverage::Proved;
    };
    if (const auto doubtful = llvm::find_if(accessesOf(var), isDoubtful);
        isOutput && doubtful != accessesOf(var).end()) {
      // Any bits are a valid integer, so the device couldn't tell one that was never stored.
      if (!var->scalarType()->isFloat())
        refuse((*doubtful)->stmt->origin->location,
               "this may read an integer in " + quote(argument->name) + " that the kernel has not stored",
               "make " + quote(argument->name) + " 'inout', or keep the integer in a local");
      plan_.doubtful[plan_.workingCopies[var]->var] = argument->name;
    }
    if (!prover_.needsNoBarriers(var)) plan_.exchanged.insert(plan_.workingCopies[var]->var);
  }

  void planShared(const Var& var) {
    plan_.workingCopies[var] = refTo(var);
    plan_.exchanged.insert(var);
    if (!var->scalarType()->isFloat() || !activity_.hasAdjoint(var)) return;
    const Var adjoint = makeSharedLike(var, "d_" + var->name, var->root->type, /*isAdjoint=*/true);
    plan_.adjoints[var] = refTo(adjoint);
    plan_.byAdjoint[adjoint] = {
        var, {.name = var->name, .type = var->type, .role = Role::Scratch}, reversedAccessesOf(var)};
    plan_.exchanged.insert(adjoint);
  }

  AccessList reversedAccessesOf(const Var& var) const {
    return only(accessesOf(var), [&](const Access& access) {
      return access.writes() ? !access.isAtomic() : activity_.isActiveRead(*access.stmt, access.ref);
    });
  }

  void planAdjoint(const Var& var, const Argument& argument) {
    AdjointArray array{var, argument, reversedAccessesOf(var)};
    const AccessList stores =
        only(array.accesses, [](const Access& access) { return isKind(&access, Access::Kind::Store); });
    const bool isActive = activity_.hasAdjoint(var);
    if (!isActive && argument.role != Role::InOut) return;

    RootPtr root;
    if (argument.role == Role::Scratch) {
      root = copyInWorkspace(var, argument, "d_" + argument.identifier(), "zeros", "");
    } else if (argument.role == Role::Out && !planSeedsInPlace(array, stores)) {
      root = copyInWorkspace(var, argument, argument.adjointName + "_copy", "copy_of", argument.adjointName);
    } else if (var->storedAs && argument.role != Role::Out && !isRoundedOnce(array)) {
      root = copyInWorkspace(var, argument, argument.adjointName + "_in_float",
                             argument.role == Role::In ? "sums" : "update", argument.adjointName);
    } else {
      root = parameters_.adjointOf(argument);
      array.mayBeNull = argument.optional;
    }
    if (array.mayBeNull && argument.role == Role::InOut && plan_.workingCopies.contains(var))
      refuse(
          firstStoreTo(var),
          quote(argument.name) + " can't be 'optional': derivatives pass through it, so its adjoint is always needed",
          "remove it from the clause, and pass zeros");
    const bool isOutput = argument.role == Role::Out || argument.role == Role::InOut;
    if (isOutput && (array.seedUse == SeedUse::Read ||
                     (prover_.withoutTests().isStoredOncePerThread(stores) && !isOverwritten(var))))
      plan_.finalStores.insert(var);
    const Var adjoint = mirror(var, argument, root, true);
    plan_.adjoints[var] = argument.isArray() ? refTo(adjoint) : refTo(adjoint, {integerLiteral(0)});
    if (argument.role != Role::In && array.seedUse != SeedUse::Read && !prover_.withoutTests().needsNoBarriers(var))
      plan_.exchanged.insert(adjoint);
    plan_.byAdjoint[adjoint] = std::move(array);
  }

  // Whether a store may replace what has been added to an element.
  bool isOverwritten(const Var& var) const {
    const AccessList& accesses = accessesOf(var);
    return llvm::any_of(accesses, [&](const Access* update) {
      return isKind(update, Access::Kind::Update) && llvm::any_of(accesses, [&](const Access* store) {
               return isKind(store, Access::Kind::Store) && prover_.mayFollow(*update, *store);
             });
    });
  }

  // False if the seeds of an output must be copied, because its adjoint has to change.
  bool planSeedsInPlace(AdjointArray& array, const AccessList& stores) {
    const auto has = [&](Access::Kind kind) {
      return llvm::any_of(array.accesses, [&](const Access* access) { return isKind(access, kind); });
    };
    if (has(Access::Kind::Load)) return false;
    // Each call of a __device__ function answers for the seeds of what it stores.
    const bool isOneCall = kernel_.signature.isDeviceFunction;
    if (isOverwritten(array.primal)) return false;
    if (isOneCall ? prover_.isStoredOncePerThread(stores) : prover_.isStoredOnce(stores)) {
      array.seedUse = SeedUse::Read;
    } else if (!has(Access::Kind::Update)) {
      array.seedUse = SeedUse::Claim;
      array.claims = planClaims(array, stores);
    }
    return array.seedUse != SeedUse::Take;
  }

  Var planClaims(const AdjointArray& array, const AccessList& stores) {
    const Var& var = array.primal;
    const Atoms& atoms = prover_.accesses().atoms();
    const Range extent = array.argument.size ? Range{} : prover_.extentOf(stores);
    std::vector<Expr> bounds;
    if (extent.low && extent.high) {
      bounds = {atoms.hostExpr(*extent.high + 1)};
      if (!extent.low->isZero()) bounds.push_back(atoms.hostExpr(*extent.low));
    } else {
      const Expr size =
          requireSize(array.argument, firstStoreTo(var), "to count each seed once if an element is stored twice");
      bounds = {scaledSize(size, scalarsPerElement(var))};
    }
    return makeExternal(parameters_.addWorkspace(var->name + "_claims", opaqueType("adgen::Claims"), "claims", bounds),
                        Storage::Parameter);
  }

  const Kernel& kernel_;
  const Prover& prover_;
  const Activity& activity_;
  KernelParameters& parameters_;
  ArrayPlan plan_;
  std::map<std::pair<std::string, TypePtr>, RootPtr> copies_;
};

}  // namespace

ArrayPlan planArrays(const Kernel& kernel, const Prover& prover, const Activity& activity,
                     KernelParameters& parameters) {
  return ArrayPlanner(kernel, prover, activity, parameters).run();
}

void guardDoubtfulReads(Block& body, const ArrayPlan& plan) {
  const auto guard = [&](const Expr& node) {
    if (!node->var || !node->type->isFloat() || !plan.doubtful.contains(node->var)) return node;
    const Expr name = verbatim('"' + plan.doubtful.at(node->var) + '"', opaqueType("text"));
    return call("adgen::stored_or_stop", {node, name}, node->type);
  };
  forEachStmtIn(body, [&](Stmt& stmt) {
    if (stmt.as<Assign>() && stmt.as<Assign>()->atomic) return;
    auto expressions = expressionsOf(stmt);
    if (targetOf(stmt)) expressions.pop_back();
    for (Expr* expr : expressions) *expr = rewrite(*expr, guard);
  });
}

Stmt withSeedAsLoad(Stmt stmt, const ArrayPlan& arrays) {
  const auto* consume = stmt.as<Consume>();
  if (consume && arrays.byAdjoint.at(consume->adjoint->var).seedUse == SeedUse::Read)
    stmt.node = Declare{Var(consume->var), Expr(consume->adjoint)};
  return stmt;
}

Expr isPassed(const Var& adjoint) {
  const Var pointer =
      makeVariable({.type = opaqueType("pointer"), .storage = Storage::Parameter, .root = adjoint->root});
  return binary(Op::NotEqual, refTo(pointer), verbatim("nullptr", pointer->type));
}

Expr flatIndexOf(const Expr& element) {
  if (element->operands.size() == 1) return element->operands[0];
  Expr index = integerLiteral(0, offsetType());
  const Type* level = element->var->type.get();
  for (const Expr& subscript : element->operands) {
    index = binary(Op::Add, binary(Op::Multiply, index, literal(static_cast<double>(level->length), offsetType())),
                   cast(subscript, offsetType()));
    level = level->element.get();
  }
  return index;
}

}  // namespace adgen
