#include "fast/ring.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/costs.h"
#include "fast/atomics.h"
#include "fast/monomials.h"
#include "tree/lists.h"
#include "tree/runtime_calls.h"
#include "tree/uses.h"

namespace adgen {
namespace {

constexpr std::int64_t kCheapTrip = 120;  // a whole round of those fits in the instruction cache

bool isZeroGuard(const Stmt& stmt) {
  const auto* branch = stmt.as<If>();
  if (!branch || !branch->otherwise.empty() || !branch->condition->is(Op::NotEqual)) return false;
  const Expr& tested = branch->condition->operands[0];
  return tested->var && tested->var->isAdjoint && tested->type->isFloat() && isZero(branch->condition->operands[1]);
}

// Without the tests for a zero adjoint, a trip is one straight run of arithmetic. All that they prevent is a product of
// zero and infinity, which shows as a NaN in the sums; the trips are then made again. That takes a trip that changes
// only scalars, so each gets a copy for the ring to work on.
bool dropZeroGuards(Block& trip, const SharedAdds& adds, Substitution& copies) {
  const VarSet written = writesOf(trip);
  if (!anyStmt(trip, isZeroGuard) || llvm::any_of(written, std::mem_fn(&Variable::isArray))) return false;
  expandEach(trip, [](Stmt stmt, Block& out) {
    isZeroGuard(stmt) ? append(out, std::move(stmt.as<If>()->then)) : out.push_back(std::move(stmt));
  });
  for (const Var& var : written) {
    if (llvm::is_contained(llvm::map_range(adds.elements, std::mem_fn(&SharedElement::sum)), var)) continue;
    Variable copy = *var;
    copy.suffix = "after";
    copies[var] = refTo(makeVariable(std::move(copy)));
  }
  regroupProducts(trip);
  substitute(trip, copies);
  return true;
}

// Adds each sum to its element of the lane's own trip.
Block addSums(const SharedAdds& adds, const Expr& trip, const OriginPtr& origin) {
  Block block;
  std::vector<Expr> inShared;
  std::vector<Var> arrays;
  for (const auto& [element, sum, isReached] : adds.elements) {
    const Expr own = substitute(element, {{adds.counter, trip}});
    if (element->var->isShared() && sameType(sum->type, floatType()) && llvm::none_of(element->operands, mayFault)) {
      inShared.push_back(braced({unary(Op::Address, own), integerLiteral(0), refTo(sum)}, opaqueType("adgen::Term")));
      arrays.push_back(element->var);
      continue;
    }
    const Stmt add{atomicAdd(own, refTo(sum)), origin, false, "other warps use this element too"};
    block.push_back({If{binary(Op::NotEqual, refTo(sum), literal(0, sum->type)), {add}, {}}, origin});
  }
  if (!arrays.empty())
    block.push_back(
        {Invoke{call(runtime::kAddToShared, {braced(inShared, opaqueType("adgen::Term"))}, intType(), true), arrays},
         origin, false, "other warps use these elements too"});
  return block;
}

}  // namespace

Block runInRing(Stmt loop, const SharedAdds& adds, Stmt asItWas, llvm::function_ref<Block(Stmt)> finish) {
  const OriginPtr origin = loop.origin;
  const Counter counter = loop.as<Loop>()->counter.value();
  const Expr peers = refTo(makeLocal("peers", opaqueType("adgen::Peers"))), isDone = refTo(makeFlag("is_done"));
  const Expr first = refTo(makeLocal("first_" + counter.var->name, counter.var->type)),
             turn = refTo(makeLocal("turn", intType()));
  const auto tripAt = [&](const Expr& turns) {
    return binary(Op::Add, first, cast(call("adgen::place_in_ring", {turns}, intType()), first->type));
  };
  std::vector<Expr> sums;
  std::vector<Var> passed;
  for (const SharedElement& shared : adds.elements) sums.push_back(refTo(passed.emplace_back(shared.sum)));

  Block trip = std::move(loop.as<Loop>()->body), round = declareSums(adds, origin), commit;
  Substitution copies;
  const bool mayBeRedone = dropZeroGuards(trip, adds, copies);
  trip.insert(trip.begin(), {Declare{counter.var, tripAt(turn)}, origin});
  std::vector<Expr> handed = sums;
  handed.insert(handed.begin(), turn);
  trip.push_back({Invoke{together("pass_on", std::move(handed), intType()), passed}, origin});
  for (const auto& [var, copy] : copies) {
    round.push_back({Declare{copy->var, refTo(var)}, origin});
    commit.push_back({Assign{refTo(var), copy}, origin});
    sums.push_back(copy);
  }
  round.push_back({Loop{upTo(turn->var, integerLiteral(kRingTrips)), nullptr, cloned(trip),
                        costOf(trip) <= kCheapTrip ? "unroll" : "unroll 8"},
                   origin, false,
                   "Each lane is at another trip, and hands that trip's sums on to the lane that has it next."});
  const Var own = makeVariable(*counter.var);
  commit.push_back({Declare{own, tripAt(integerLiteral(0))}, origin});
  append(commit, addSums(adds, refTo(own), origin));
  commit.push_back({Invoke{call("__syncwarp", {}, intType(), true), {}}, origin, false,
                    "a lane may go on to use what another added for it"});
  commit.push_back({Assign{isDone, boolLiteral(true)}, origin});
  round.push_back(
      {If{mayBeRedone ? together("all_are_numbers", sums, boolType()) : boolLiteral(true), std::move(commit), {}},
       origin});

  const Expr length = integerLiteral(kRingTrips, counter.end->type), start = cast(first, counter.end->type);
  const Expr isFull = binary(Op::GreaterEqual, binary(Op::Subtract, counter.end, start), length);
  const Expr end = refTo(makeLocal("end_" + counter.var->name, counter.end->type));
  asItWas.as<Loop>()->counter = {counter.var, first, Op::Less, end, counter.step};
  asItWas.as<Loop>()->unroll.clear();
  asItWas.note = mayBeRedone ? "The same trips one by one, if the ring couldn't take them or met a NaN."
                             : "The same trips one by one, if the ring couldn't take them.";
  Block instead = finish(std::move(asItWas));
  instead.insert(instead.begin(),
                 {Declare{end->var, select(isFull, binary(Op::Add, start, length), counter.end)}, origin});
  Block each = {
      {Declare{isDone->var, boolLiteral(false)}, origin},
      {If{binary(Op::And, call("adgen::can_form_ring", {peers}, boolType()), isFull), std::move(round), {}}, origin},
      {If{isDone, {}, std::move(instead), true}, origin}};
  return {
      {Declare{peers->var, peersBy({counter.begin, counter.end}, adds.keys)}, origin},
      {Loop{Counter{first->var, counter.begin, Op::Less, counter.end, integerLiteral(kRingTrips, counter.step->type)},
            nullptr, std::move(each)},
       origin}};
}

}  // namespace adgen
