#include "reproduce/tables.h"

#include "tree/runtime_calls.h"
#include "tree/uses.h"

namespace adgen {
namespace {

TypePtr shapedLike(const TypePtr& array, const TypePtr& item) {
  if (!array->element) return item;
  const TypePtr element = shapedLike(array->element, item);
  return array->isPointer() ? pointerTo(element) : arrayOf(element, array->length);
}

}  // namespace

Var Tables::besideShared(const Var& adjoint, const std::string& suffix, const TypePtr& item) {
  Var table = makeSharedLike(adjoint, adjoint->name + suffix, shapedLike(adjoint->root->type, item), true);
  forEachStmtIn(adjoint_.body, [&](Stmt& stmt) {
    Invoke* clearing = clearingOf(stmt);
    if (!clearing || !mentions(clearing->call, adjoint)) return;
    std::vector<Expr> arrays = clearing->call->operands;
    arrays.push_back(refTo(table));
    clearing->call = withOperands(clearing->call, std::move(arrays));
    clearing->updates.push_back(table);
  });
  return table;
}

Var Tables::inWorkspace(const std::string& wish, const TypePtr& item, const std::string& request,
                        std::vector<Expr> arguments, const RootPtr& after) {
  const RootPtr root =
      parameters_.addWorkspace(wish, opaqueType("adgen::Table<" + item->name + ">"), request, std::move(arguments));
  if (after) parameters_.moveLastAfter(after);
  return makeVariable({.name = root->name,
                       .type = pointerTo(item),
                       .storage = Storage::Memory,
                       .isAdjoint = true,
                       .root = root,
                       .path = "[]"});
}

std::vector<Expr> Tables::boundsFor(const Var& primal, std::uint64_t each, const std::string& purpose,
                                    const Argument* argument) {
  if (!argument) argument = argumentOf(kernel_, primal);
  const auto scale = static_cast<std::int64_t>(each);
  if (!argument->isArray()) return {integerLiteral(scale)};
  Atoms& atoms = prover_.accesses().atoms();
  const Range extent = prover_.extentOf(prover_.accesses().of(primal));
  Expr& size = sizes_[{argument->name, scale}];
  if (!size && (argument->size || !extent.low || !extent.high))
    size = scaledSize(requireSize(*argument, kernel_.signature.location, purpose), scale);
  std::vector<Expr> bounds = {size || !extent.high ? size : atoms.hostExpr((*extent.high + 1) * scale)};
  // A bound that the launcher must work out is seldom below zero but by being loose, and a size is the better guide.
  const auto isWorkedOut = [&](AtomId id) { return atoms[id].host->is(ExprKind::Call); };
  if (extent.low && !atoms.isNeverNegative(*extent.low) && !(size && llvm::any_of(extent.low->atoms(), isWorkedOut)))
    bounds.push_back(atoms.hostExpr(atoms.least(*extent.low, 0) * scale));
  return bounds;
}

TypePtr itemType(std::string name, std::uint64_t bytes) {
  return std::make_shared<const Type>(Type{.name = std::move(name), .bytes = bytes});
}

Invoke* clearingOf(Stmt& stmt) {
  Invoke* invoke = stmt.as<Invoke>();
  return invoke && invoke->call->callee->name == runtime::kClearBlock ? invoke : nullptr;
}

}  // namespace adgen
