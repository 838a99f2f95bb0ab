#include "analysis/costs.h"

#include <algorithm>

#include "tree/walk.h"

namespace adgen {
namespace {

constexpr std::int64_t kLoadCost = 4, kDivisionCost = 10, kCallCost = 15;
constexpr std::int64_t kAssumedTrips = 32, kMostCost = 1 << 24;

// Other arithmetic on integers is mostly shared, or folded into addresses.
std::int64_t costOf(const Expr& node) {
  if (node->callee)
    return node->callee->body ? adgen::costOf(node->callee->body->body) : node->type->isFloat() ? kCallCost : 1;
  if (node->var) return node->var->isMemory() ? kLoadCost : 0;
  if ((node->is(Op::Divide) || node->is(Op::Remainder)) && !constantOf(node->operands[1])) return kDivisionCost;
  return !node->operands.empty() && (node->type->isFloat() || node->type->isBool()) ? 1 : 0;
}

}  // namespace

std::int64_t costOf(const Block& block) {
  std::int64_t cost = 0;
  for (const Stmt& stmt : block) {
    for (const Expr& expr : expressionsOf(stmt)) forEachNode(expr, [&](const Expr& node) { cost += costOf(node); });
    const auto* loop = stmt.as<Loop>();
    const std::int64_t runs = loop ? std::min(constantTripsOf(*loop).value_or(kAssumedTrips), kMostCost) : 1;
    for (const Block* inner : blocksOf(stmt)) cost += runs * costOf(*inner);
    if (stmt.as<Invoke>()) cost += kCallCost;
    cost = std::min(cost, kMostCost);
  }
  return cost;
}

std::optional<std::int64_t> constantTripsOf(const Loop& loop) {
  if (!loop.counter) return std::nullopt;
  const auto begin = constantOf(loop.counter->begin), end = constantOf(loop.counter->end),
             step = constantOf(loop.counter->step);
  if (!begin || !end || !step || *step <= 0) return std::nullopt;
  const std::int64_t span =
      (loop.counter->descends() ? *begin - *end : *end - *begin) + (loop.counter->isInclusive() ? 1 : 0);
  return span <= 0 ? 0 : (span - 1) / *step + 1;
}

bool isLongLoop(const Stmt& stmt) {
  return stmt.as<Loop>() && constantTripsOf(*stmt.as<Loop>()).value_or(kAssumedTrips) >= kAssumedTrips;
}

}  // namespace adgen
