#include "plan/shared_memory.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include "analysis/activity.h"
#include "tree/runtime_calls.h"
#include "tree/uses.h"

namespace adgen {
namespace {

constexpr std::uint64_t kLargestStaticSnapshot = 2048;  // more would cost occupancy
constexpr std::uint64_t kAlignment = 16;

// Whether the statement takes a snapshot or puts one back. Any other copy of a whole array is a thread's own.
bool copiesTogether(const Stmt& stmt) {
  const Expr value = stmt.as<Invoke>() ? nullptr : valueOf(stmt);
  if (!value || !value->is(ExprKind::Ref) || !value->type->element) return false;
  const Var &from = value->var, to = targetOf(stmt) ? targetOf(stmt)->var : declaredBy(stmt);
  return (from->isShared() || from->snapshotOf) && (to->isShared() || to->snapshotOf);
}

class SharedPlacer {
 public:
  SharedPlacer(AdjointKernel& adjoint, KernelParameters& parameters, Assumptions* assumptions,
               std::uint64_t largestStaticSnapshot)
      : adjoint_(adjoint),
        parameters_(parameters),
        assumptions_(assumptions),
        largestStaticSnapshot_(largestStaticSnapshot) {}

  void run() {
    forEachStmtIn(adjoint_.body, [](Stmt& stmt) {
      if (!copiesTogether(stmt)) return;
      const Expr to = targetOf(stmt) ? targetOf(stmt) : refTo(declaredBy(stmt));
      stmt.node = Invoke{call("adgen::copy_block", {to, valueOf(stmt)}, intType(), true), {to->var}};
    });
    const VarSet used = mentionsOf(adjoint_.body);
    for (const Var& var : used)
      if (var->isShared()) placeArray(var);
    for (const Var& var : used)
      if (var->snapshotOf && var->isLocal()) placeSnapshot(var);
    substitute(adjoint_.body, placed_);
  }

 private:
  void assign(const Var& var, RootPtr root) {
    Variable placed = *var;
    placed.storage = Storage::Memory;
    placed.root = std::move(root);
    placed_[var] = refTo(makeVariable(std::move(placed)));
  }

  bool placeStatically(const Var& var, const TypePtr& type) {
    const std::uint64_t bytes = llvm::alignTo(type->bytes, kAlignment);
    if (type->isPointer() || staticBytes_ + bytes > kStaticSharedBytes) return false;
    staticBytes_ += bytes;
    assign(var,
           adjoint_.shared.emplace_back(std::make_shared<const Root>(Root{parameters_.claim(var->name), type, true})));
    return true;
  }

  void placeInParameter(const Var& var, const Var& shaped, bool isInWorkspace) {
    const std::string of = "<" + spell(var->type->element) + ">";
    assign(var, parameters_.addWorkspace(
                    var->name, opaqueType((isInWorkspace ? "adgen::BlockArray" : "adgen::SharedArray") + of),
                    (isInWorkspace ? "block_array<" : "shared_array<") + spell(var->scalarType()) + ">",
                    {scalarsIn(shaped)}));
    adjoint_.walksGrid = adjoint_.walksGrid || isInWorkspace;
  }

  void placeArray(const Var& var) {
    if (placeStatically(var, var->root->type)) return;
    placeInParameter(var, var, !assumptions_);
    if (assumptions_) assumptions_->memoryFits = true;
  }

  void placeSnapshot(const Var& var) {
    const TypePtr& type = var->snapshotOf->root->type;
    if (type->bytes > largestStaticSnapshot_ || !placeStatically(var, type))
      placeInParameter(var, var->snapshotOf, true);
  }

  AdjointKernel& adjoint_;
  KernelParameters& parameters_;
  Assumptions* assumptions_;
  std::uint64_t largestStaticSnapshot_;
  Substitution placed_;
  std::uint64_t staticBytes_ = 0;
};

}  // namespace

void fenceSharedMemory(Block& body) {
  VarSet zeroed;  // adjoints, and arrays whose unwritten elements get copied
  forEachStmt(body, [&](const Stmt& stmt) {
    for (const Expr& expr : expressionsOf(stmt))
      forEachNode(expr, [&](const Expr& node) {
        if (node->var && node->var->isShared() &&
            (node->var->isAdjoint || isVariable(node) || node->var->root->startsAsZero))
          zeroed.insert(node->var);
      });
  });
  Block fenced;
  std::vector<Expr> arrays;
  for (const Var& var : zeroed) arrays.push_back(refTo(var));
  if (!arrays.empty())
    fenced.push_back({Invoke{call(runtime::kClearBlock, arrays, intType(), true), {zeroed.begin(), zeroed.end()}}});
  fenced.push_back({Barrier{}, nullptr, false, "all is cleared"});
  expandEach(body, [](Stmt stmt, Block& out) {
    if (!copiesTogether(stmt)) return out.push_back(std::move(stmt));
    const Stmt before{Barrier{}, stmt.origin, false, "the block copies it together"};
    out.insert(out.end(), {before, stmt, {Barrier{}, stmt.origin, false, "the copy is complete"}});
  });
  append(fenced, std::move(body));
  body = std::move(fenced);
}

void placeSharedMemory(AdjointKernel& adjoint, KernelParameters& parameters, Assumptions* assumptions,
                       bool isDeviceFunction, Mode mode) {
  const bool usesShared = llvm::any_of(mentionsOf(adjoint.body), [](const Var& var) { return var->isShared(); });
  SharedPlacer(adjoint, parameters, assumptions, isDeviceFunction ? kStaticSharedBytes : kLargestStaticSnapshot).run();
  if (usesShared && (adjoint.walksGrid || !adjoint.epilogue.empty() || (isDeviceFunction && mode == Mode::Reverse)))
    adjoint.body.insert(adjoint.body.begin(), {Barrier{}, nullptr, false, "earlier work is done with shared memory"});
}

Expr scalarsIn(const Var& shared) {
  const TypePtr& type = shared->root->type;
  const auto each = static_cast<std::int64_t>(shared->scalarType()->bytes);
  if (!type->isPointer()) return integerLiteral(static_cast<std::int64_t>(type->bytes) / each);
  return binary(Op::Divide, refTo(dynamicSharedBytes()),
                integerLiteral(static_cast<std::int64_t>(shared->root->carvedBytes), offsetType()));
}

}  // namespace adgen
