#include "fast/warp_loops.h"

#include <llvm/ADT/STLExtras.h>

#include "tree/lists.h"
#include "tree/runtime_calls.h"
#include "tree/uses.h"

namespace adgen {
namespace {

// The terms for `addTogether`. `hasTerms` vouches for their addresses if all run the same risks. If not, a vote on each
// flag is appended to `votes`, and an address that no lane has reached is not formed: its sums are all zero.
std::vector<std::pair<Expr, Expr>> termsOf(const SharedAdds& adds, const Expr& peers, const OriginPtr& origin,
                                           Block& votes) {
  const bool areAlike = llvm::all_equal(llvm::map_range(adds.elements, std::mem_fn(&SharedElement::isReached)));
  VarMap<Var> outcomes;
  std::vector<std::pair<Expr, Expr>> terms;
  for (const auto& [element, sum, isReached] : adds.elements) {
    std::vector<Expr> indices = element->operands;
    if (isReached && !areAlike) {
      Var& outcome = outcomes[isReached];
      if (!outcome)
        votes.push_back({Declare{outcome = makeLocal("any_" + isReached->name, boolType()),
                                 together("any_of", {peers, refTo(isReached)}, boolType())},
                         origin});
      for (Expr& index : indices) index = select(refTo(outcome), index, literal(0, index->type));
    }
    terms.emplace_back(refTo(element->var, std::move(indices)), refTo(sum));
  }
  return terms;
}

}  // namespace

Expr together(const std::string& function, std::vector<Expr> arguments, TypePtr type) {
  return call("adgen::" + function, std::move(arguments), std::move(type), true);
}

Block declareSums(const SharedAdds& adds, const OriginPtr& origin) {
  Block block;
  for (const SharedElement& shared : adds.elements)
    block.push_back({Declare{shared.sum, literal(0, shared.sum->type)}, origin});
  VarSet flags;
  if (adds.hasTerms) flags.insert(adds.hasTerms);
  for (const SharedElement& shared : adds.elements)
    if (shared.isReached) flags.insert(shared.isReached);
  for (const Var& flag : flags) block.push_back({Declare{flag, boolLiteral(false)}, origin});
  return block;
}

Var listedTripOf(const Loop& loop) {
  const auto* first = loop.body.empty() ? nullptr : loop.body.front().as<Declare>();
  const bool isListed = !loop.counter && loop.condition && loop.condition->is(Op::GreaterEqual) && first &&
                        first->value && isVariable(first->value) && sameType(first->var->type, intType()) &&
                        equal(loop.condition->operands[0], first->value) && isZero(loop.condition->operands[1]);
  return isListed && !reassignedIn(loop.body).contains(first->var) ? first->var : nullptr;
}

Expr peersBy(std::vector<Expr> agreed, std::vector<Expr> keys) {
  std::erase_if(agreed, isSameEverywhere);
  keys.insert(keys.begin(), call(runtime::kLanesAgreeing, std::move(agreed), unsignedType(), true));
  return together("peers_by", std::move(keys), opaqueType("adgen::Peers"));
}

Block addTogether(const Expr& peers, const std::vector<std::pair<Expr, Expr>>& terms, const OriginPtr& origin) {
  Block block;
  for (const TypePtr& type : {floatType(), doubleType()}) {
    std::vector<Expr> listed;
    std::vector<Var> arrays;
    for (const auto& [element, value] : terms) {
      if (!sameType(element->type, type)) continue;
      const bool isPlain = element->operands.size() == 1 && element->var->path.find('.') == std::string::npos;
      const Expr start = unary(Op::Address, isPlain ? refTo(element->var, {integerLiteral(0)}) : element);
      const Expr index = isPlain ? element->operands[0] : integerLiteral(0);
      listed.push_back(braced({start, widens(index->type, offsetType()) ? index : cast(index, offsetType()), value},
                              opaqueType("adgen::Term")));
      arrays.push_back(element->var);
    }
    if (listed.empty()) continue;
    block.push_back({Invoke{together("add_together<" + type->name + ">",
                                     {peers, braced(listed, opaqueType("adgen::Term"))}, intType()),
                            arrays},
                     origin, false, "lanes that share an element make one atomic"});
  }
  return block;
}

Block runInStep(Stmt stmt, const SharedAdds& adds) {
  const OriginPtr origin = stmt.origin;
  Loop& loop = *stmt.as<Loop>();
  const Expr peers = refTo(makeLocal("peers", opaqueType("adgen::Peers"))), trip = refTo(adds.counter);
  const auto highest = [&](const Expr& value) {
    return together("highest_of<" + value->type->name + ">", {peers, value}, value->type);
  };
  std::vector<Expr> agreed;
  Block before, after;
  Expr takesPart = boolLiteral(true);
  if (!loop.counter) {
    const Expr pending = loop.condition->operands[0];
    loop.body.erase(loop.body.begin());
    loop.condition = binary(Op::GreaterEqual, trip, integerLiteral(0));
    takesPart = binary(Op::Equal, pending, trip);
    before.push_back({Declare{adds.counter, highest(pending)}, origin});
    after.push_back({Assign{trip, highest(pending)}, origin});
  } else {
    Counter& counter = *loop.counter;
    Expr& top = counter.descends() ? counter.begin : counter.end;
    agreed = {counter.descends() ? counter.end : counter.begin, counter.step};
    if (!isSameEverywhere(top) && !isOne(counter.step)) agreed.push_back(top);
    if (!isSameEverywhere(top) && isOne(counter.step)) {
      takesPart = binary(counter.descends() ? Op::LessEqual : counter.compare, cast(trip, top->type), top);
      const Var limit = makeLocal("highest_" + counter.var->name, top->type);
      before.push_back({Declare{limit, highest(top)}, origin});
      top = refTo(limit);
    }
  }
  Block adding;
  const std::vector<std::pair<Expr, Expr>> terms = termsOf(adds, peers, origin, adding);
  append(adding, addTogether(peers, terms, origin));
  // An address that takes a load may be valid only for the lanes that have a term, so all lanes must have one address.
  const bool mustAllAgree = llvm::any_of(
      adds.elements, [](const SharedElement& shared) { return llvm::any_of(shared.element->operands, mayFault); });
  if (mustAllAgree) llvm::append_range(agreed, adds.keys);

  const auto setsFlag = [&](const Stmt& inner) { return llvm::is_contained(ownWrites(inner), adds.hasTerms); };
  const bool isIdleAtTimes = mustAllAgree || (loop.counter && llvm::none_of(loop.body, setsFlag));
  Block body = declareSums(adds, origin);
  body.push_back({If{takesPart, std::move(loop.body), {}}, origin});
  body.push_back({If{isIdleAtTimes ? together("any_of", {peers, refTo(adds.hasTerms)}, boolType()) : boolLiteral(true),
                     std::move(adding),
                     {}},
                  origin});
  append(body, std::move(after));
  loop.body = std::move(body);
  before.insert(before.begin(),
                {Declare{peers->var, peersBy(agreed, mustAllAgree ? std::vector<Expr>{} : adds.keys)}, origin});
  before.push_back(std::move(stmt));
  return before;
}

}  // namespace adgen
