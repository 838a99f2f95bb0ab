#include "fast/full_rows.h"

#include "analysis/accesses.h"
#include "tree/uses.h"

namespace adgen {
namespace {

// On how many of a loop's first trips a condition holds in every thread, if the launcher can tell.
std::optional<Polynomial> tripsThatPass(const Expr& condition, const Stmt& loop, const Accesses& accesses) {
  Atoms& atoms = accesses.atoms();
  const AtomId trip = accesses.factsOf(loop).digit;
  const std::optional<Polynomial> value = accesses.valueOf(condition);
  const Facts facts = value ? factsOf(atoms, *value, true) : Facts{};
  std::optional<LinearForm> room =
      facts.size() == 1 ? linearIn(facts[0], [&](AtomId id) { return id == trip; }) : std::nullopt;
  if (!room) return std::nullopt;
  const Polynomial step = -room->coefficients[trip];
  const std::optional<Polynomial> least = atoms.rangeOf(room->base, {}).low;
  if (!least || !atoms.isOnHost(step) || atoms.signOf(step) <= 0) return std::nullopt;
  return atoms.hostCall("trip_count", {*least + 1, step});
}

}  // namespace

void spareGuardsOfFullRows(const Kernel& kernel, AdjointKernel& adjoint, KernelParameters& parameters) {
  Capacity& capacity = adjoint.capacity.value();
  const Kernel whole = kernel.withBody(adjoint.body);
  const Accesses accesses(whole, nullptr);
  std::optional<Polynomial> filled;
  std::set<Expr> guards;
  forEachStmt(whole.body, [&](const Stmt& stmt) {
    const auto* loop = stmt.as<Loop>();
    if (!loop || !loop->counter || loop->counter->end->spelling != capacity.name) return;
    for (const Stmt& inner : loop->body) {
      const auto* branch = inner.as<If>();
      const std::optional<Polynomial> trips = branch ? tripsThatPass(branch->condition, stmt, accesses) : std::nullopt;
      if (!filled) filled = trips;
      if (trips && trips == filled) guards.insert(branch->condition);
    }
  });
  if (!filled) return;
  capacity.isFull = parameters.claim("kIsFull");
  capacity.filled =
      parameters.addHostValue(adjoint, "full_trips", cast(accesses.atoms().hostExpr(*filled), offsetType()));
  const Expr isFull = named(boolLiteral(false), capacity.isFull, /*isTemplateParameter=*/true);
  forEachStmtIn(adjoint.body, [&](Stmt& stmt) {
    if (auto* branch = stmt.as<If>(); branch && guards.contains(branch->condition))
      branch->condition = binary(Op::Or, isFull, branch->condition);
  });
}

}  // namespace adgen
