#include "reproduce/refusals.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/activity.h"
#include "tree/runtime_calls.h"
#include "tree/uses.h"

namespace adgen {
namespace {

constexpr const char* kOrDrop = ", or drop --reproducible";

bool isAtomicSum(const Stmt& stmt) {
  const auto* assign = stmt.as<Assign>();
  return assign && assign->atomic && assign->target->type->isFloat();
}

[[noreturn]] void refuseAtomicSum(const Stmt& sum) {
  refuse(sum.origin->location,
         "the derivative depends on this atomic sum into " + quote(targetOf(sum)->var->name) +
             ", whose rounding depends on the order of the threads",
         std::string("add the terms in a fixed order, by shuffles or a tree in shared memory") + kOrDrop);
}

void refuseUnrepeatable(const Stmt& stmt) {
  const auto* invoke = stmt.as<Invoke>();
  if (invoke && invoke->call->callee->isUnrepeatable)
    refuse(stmt.origin->location, "the result of " + quote(invoke->call->callee->name) + " may differ from run to run",
           std::string("compute it before, and pass it in") + kOrDrop);
}

// Whether a change in `vars` changes the value only by a constant factor.
bool isLinearIn(const Expr& value, const VarSet& vars) {
  if (!mentionsAny(value, vars)) return true;
  if (value->var) return llvm::none_of(value->operands, [&](const Expr& index) { return mentionsAny(index, vars); });
  const auto isConstant = [](const Expr& factor) {
    return llvm::none_of(readsOf(factor), [](const Var& var) { return var->scalarType()->isFloat(); });
  };
  const std::vector<Expr>& operands = value->operands;
  const bool scales = (value->is(Op::Multiply) && llvm::any_of(operands, isConstant)) ||
                      (value->is(Op::Divide) && isConstant(operands[1]));
  const bool keeps = value->is(Op::Add) || value->is(Op::Subtract) || value->is(Op::Negate) ||
                     (value->is(ExprKind::Cast) && value->type->isFloat());
  return (scales || keeps) && llvm::all_of(operands, [&](const Expr& operand) { return isLinearIn(operand, vars); });
}

// Follows one kernel's atomic sum through the host function.
class SumFollower {
 public:
  SumFollower(const Block& body, const Stmt& sum, const Operation& launch, const std::string& array)
      : body_(body), sum_(sum), launch_(launch), array_(array) {}

  void run() {
    for (const Operation::Array& array : launch_.arrays)
      if (array.name == array_) addVariables(array, varying_);
    for (std::size_t known = 0; std::exchange(known, varying_.size()) != varying_.size();)
      forEachStmt(body_, [&](const Stmt& stmt) { follow(stmt); });
  }

 private:
  static void addVariables(const Operation::Array& array, VarSet& vars) {
    for (const RegionPtr& region : array.regions)
      llvm::copy(llvm::make_second_range(region->variables), std::inserter(vars, vars.end()));
  }

  // The kernel that forms the sum may go on adding to it.
  bool readsIt(const Operation& operation) const {
    VarSet read;
    for (const Operation::Array& array : operation.arrays)
      if (array.isRead && !(operation.function == launch_.function && array.name == array_)) addVariables(array, read);
    return llvm::any_of(read, [&](const Var& var) { return varying_.contains(var); });
  }

  void follow(const Stmt& stmt) {
    VarSet read;
    addOwnReads(stmt, read);
    if (llvm::none_of(read, [&](const Var& var) { return varying_.contains(var); })) return;
    const Operation* operation = operationOf(stmt);
    if (operation && operation->kind != Operation::Kind::Copy) {
      const auto isVaryingValue = [&](const Expr& operand) {
        return !operand->type->element && mentionsAny(operand, varying_);
      };
      if (readsIt(*operation) || llvm::any_of(stmt.as<Invoke>()->call->operands, isVaryingValue)) refuseAtomicSum(sum_);
      return;
    }
    if (!operation && (stmt.as<Invoke>() || !valueOf(stmt) || !isLinearIn(valueOf(stmt), varying_)))
      refuseAtomicSum(sum_);
    llvm::copy(ownWrites(stmt), std::inserter(varying_, varying_.end()));
    if (const Var declared = declaredBy(stmt)) varying_.insert(declared);
  }

  const Block& body_;
  const Stmt& sum_;
  const Operation& launch_;
  const std::string& array_;
  VarSet varying_;
};

}  // namespace

void refuseVaryingValues(const Block& body) {
  forEachStmt(body, [](const Stmt& stmt) {
    if (isAtomicSum(stmt)) refuseAtomicSum(stmt);
    refuseUnrepeatable(stmt);
  });
}

void refuseAtomicsForCaller(const Block& body) {
  forEachStmt(body, [](const Stmt& stmt) {
    const auto* invoke = stmt.as<Invoke>();
    if (invoke && invoke->call->callee->name == runtime::kAddAnywhere)
      refuse(stmt.origin->location,
             "the adjoint adds to " + quote(invoke->updates.front()->root->name) +
                 " by atomics, which only a launcher can make reproducible",
             std::string("put 'reverse' on the kernel that calls this function") + kOrDrop);
  });
}

void refuseVaryingHostWork(const Block& body, const std::function<const Kernel&(const Operation&)>& kernelOf) {
  forEachStmt(body, [&](const Stmt& stmt) {
    const Operation* operation = operationOf(stmt);
    if (!operation || operation->isTransfer()) return;
    if (operation->isSteady || stmt.as<Invoke>()->updates.empty()) return;
    if (operation->kind != Operation::Kind::Launch || operation->unknown)
      refuse(operation->location, "adgen can't see into this call, so it can't tell that its results are reproducible",
             std::string("make it outside the function, and pass its results in") + kOrDrop);
    const Kernel& kernel = kernelOf(*operation);
    VarSet read;
    forEachStmt(kernel.body, [&](const Stmt& inner) {
      refuseUnrepeatable(inner);
      if (isAtomicSum(inner))
        addReads(valueOf(inner)->operands[1], read);
      else
        addOwnReads(inner, read);
    });
    forEachStmt(kernel.body, [&](const Stmt& inner) {
      if (!isAtomicSum(inner)) return;
      const Argument* array = argumentOf(kernel, targetOf(inner)->var);
      if (!array || read.contains(targetOf(inner)->var)) refuseAtomicSum(inner);
      SumFollower(body, inner, *operation, array->name).run();
    });
  });
}

}  // namespace adgen
