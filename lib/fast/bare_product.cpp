#include "fast/bare_product.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/roles.h"
#include "tree/uses.h"

namespace adgen {
namespace {

// The kernel's only effect, if that is to store a sum that starts from a constant, outside any loop.
const Access* onlyStoreOf(const Stmt& sum, const Kernel& kernel, const Accesses& accesses) {
  const Var total = targetOf(sum)->var;
  std::vector<const Stmt*> users;
  forEachStmt(kernel.body, [&](const Stmt& stmt) {
    const auto isUse = [&](const Expr& expr) { return mentions(expr, total); };
    if (stmt.as<Invoke>() || declaredBy(stmt) == total || llvm::any_of(expressionsOf(stmt), isUse))
      users.push_back(&stmt);
  });
  AccessList effects;
  for (const auto& [array, list] : accesses.byArray())
    if (!array->isLocal() && !array->isShared() && llvm::any_of(list, std::mem_fn(&Access::writes)))
      llvm::append_range(effects, list);
  if (users.size() != 3 || effects.size() != 1) return nullptr;
  const Access* store = effects.front();
  const auto* start = users[0]->as<Declare>();
  const bool isBare = start && start->value && readsOf(start->value).empty() && users[2] == store->stmt &&
                      store->kind == Access::Kind::Store && store->loops().empty() &&
                      isVariable(store->stmt->as<Assign>()->value);
  return isBare ? store : nullptr;
}

// Whether a guard lets every element of the product through.
bool admitsAll(const Polynomial& fact, const ContractionShape& shape, Atoms& atoms) {
  return llvm::any_of(shape.axes, [&](const ProductAxis& axis) {
    const Polynomial bound = fact + axis.form + 1;
    return atoms.isOnHost(bound) && atoms.requireAtMost(axis.extent.value(), bound);
  });
}

// Whether the threads leave no gaps along the axis. Its extent already ends with the last of them.
bool isCovered(const LinearForm& place, Atoms& atoms) {
  Polynomial count = 1;
  for (const auto& [id, stride] : place.coefficients) {
    const Range range = atoms[id].range;
    if (!Atoms::isThreadPosition(id) || range.low != 0 || !range.high || !atoms.requireEqual(count, stride))
      return false;
    count = stride * (*range.high + 1);
  }
  return true;
}

}  // namespace

std::optional<SeedLayout> seedsOfBareProduct(const Kernel& kernel, const Stmt& nest, const Stmt& sum,
                                             const ContractionShape& shape, const Prover& prover) {
  const Accesses& accesses = prover.accesses();
  Atoms& atoms = accesses.atoms();
  const auto varies = [&](AtomId id) { return !atoms[id].host; };
  const auto admits = [&](const Polynomial& fact) { return admitsAll(fact, shape, atoms); };
  const Access* store = onlyStoreOf(sum, kernel, accesses);
  const bool isRepeated = anyStmt(kernel.body, [&](const Stmt& loop) {
    return loop.as<Loop>() && &loop != &nest && anyStmt(loop, [&](const Stmt& inner) { return &inner == &nest; });
  });
  if (!store || isRepeated || !llvm::all_of(store->facts, admits) || !llvm::all_of(accesses.factsAt(nest), admits))
    return std::nullopt;
  SeedLayout seeds{plainArrayOf(kernel, store->ref->var), store->index};
  std::optional<LinearForm> index = linearIn(store->index, varies);
  if (!seeds.output || seeds.output->role != Role::Out || !index) return std::nullopt;
  for (const ProductAxis& axis : shape.axes) {
    const LinearForm place = linearIn(axis.form, varies).value();
    if (!isCovered(place, atoms)) return std::nullopt;
    seeds.strides.push_back(index->coefficients[place.coefficients.begin()->first]);
    seeds.offset = seeds.offset - seeds.strides.back() * axis.form;
  }
  return atoms.isOnHost(seeds.offset) && prover.isStoredOnce({store}) ? std::optional(seeds) : std::nullopt;
}

}  // namespace adgen
