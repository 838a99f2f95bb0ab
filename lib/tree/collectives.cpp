#include "tree/collectives.h"

#include "tree/walk.h"

namespace adgen {
namespace {

bool isBarrier(const Stmt& stmt) { return stmt.as<Barrier>() != nullptr; }

}  // namespace

Expr collectiveCallOf(const Stmt& stmt) {
  const auto* declare = stmt.as<Declare>();
  const Expr value = declare ? declare->value : nullptr;
  return value && value->callee && value->callee->collective != Collective::None ? value : nullptr;
}

Collective collectiveOf(const Stmt& stmt) {
  const Expr made = collectiveCallOf(stmt);
  return made ? made->callee->collective : Collective::None;
}

bool holdsBarrier(const Stmt& stmt) { return anyStmt(stmt, isBarrier); }
bool holdsBarrier(const Block& block) { return anyStmt(block, isBarrier); }

bool holdsBlockBarrier(const Block& block) {
  return anyStmt(block, [](const Stmt& stmt) { return isBarrier(stmt) && !stmt.as<Barrier>()->lanes; });
}

bool ordersMemory(const Stmt& stmt) {
  return anyStmt(stmt, [](const Stmt& inner) {
    return isBarrier(inner) || (inner.as<Invoke>() && inner.as<Invoke>()->call->is(Meaning::Fence));
  });
}

bool holdsCollective(const Stmt& stmt) {
  return anyStmt(stmt, [](const Stmt& inner) { return isBarrier(inner) || collectiveCallOf(inner); });
}

Expr allLanes() { return named(integerLiteral(UINT32_MAX, unsignedType()), "0xffffffffu"); }

Expr collectiveCall(std::string name, Collective kind, std::vector<Expr> arguments, TypePtr type,
                    std::string transpose) {
  Callee callee{.name = std::move(name), .collective = kind, .transpose = std::move(transpose)};
  return call(std::make_shared<const Callee>(std::move(callee)), std::move(arguments), std::move(type));
}

}  // namespace adgen
