#include "reproduce/lanes.h"

#include <llvm/ADT/STLExtras.h>

#include "tree/collectives.h"
#include "tree/runtime_calls.h"
#include "tree/uses.h"

namespace adgen {
namespace {

// The runtime's function that takes the lanes first, for one that asks who is there. Else null.
const char* namedFormOf(const Expr& node) {
  if (runtime::calls(node, runtime::kLanesAgreeing)) return "adgen::lanes_among";
  return runtime::calls(node, runtime::kAnyLane) ? "adgen::any_among" : nullptr;
}

bool asksWhoIsThere(const Block& block) {
  bool asks = false;
  forEachNode(block, [&](const Expr& node) { asks = asks || namedFormOf(node); });
  return asks;
}

// Those of `lanes` that go through the statement's blocks with this one.
Expr lanesInside(Stmt& stmt, const Expr& lanes, Block& out) {
  const auto declare = [&](const char* name, const Expr& value) {
    const Var var = makeLocal(name, value->type);
    out.push_back({Declare{var, value}, stmt.origin});
    return refTo(var);
  };
  if (holdsBlockBarrier({stmt})) return lanes;
  if (auto* branch = stmt.as<If>()) {
    if (isSameEverywhere(branch->condition)) return lanes;
    branch->condition = declare("is_taken", branch->condition);
    return declare("lanes", call("adgen::lanes_alike", {lanes, branch->condition}, unsignedType(), true));
  }
  const Loop& loop = *stmt.as<Loop>();
  if (!loop.counter || loop.condition || mayFault(loop.counter->step))
    return call("adgen::own_lane", {}, unsignedType());
  std::vector<Expr> bounds = {loop.counter->begin, loop.counter->end, loop.counter->step};
  std::erase_if(bounds, isSameEverywhere);
  if (bounds.empty()) return lanes;
  bounds.insert(bounds.begin(), lanes);
  return declare("lanes", call("adgen::lanes_among", std::move(bounds), unsignedType(), true));
}

// All of `lanes` run the block together.
void nameLanesIn(Block& block, const Expr& lanes) {
  const auto named = [&](const Expr& node) {
    if (!namedFormOf(node)) return node;
    std::vector<Expr> operands = {lanes};
    llvm::append_range(operands, node->operands);
    return call(namedFormOf(node), std::move(operands), node->type, true);
  };
  Block out;
  for (Stmt& stmt : block) {
    for (Expr* expr : expressionsOf(stmt)) *expr = rewrite(*expr, named);
    if (llvm::any_of(blocksOf(stmt), [](const Block* inner) { return asksWhoIsThere(*inner); })) {
      const Expr inside = lanesInside(stmt, lanes, out);
      for (Block* inner : blocksOf(stmt)) nameLanesIn(*inner, inside);
    }
    out.push_back(std::move(stmt));
  }
  block = std::move(out);
}

}  // namespace

void nameLanes(Block& body) { nameLanesIn(body, call("adgen::warp_lanes", {}, unsignedType())); }

}  // namespace adgen
