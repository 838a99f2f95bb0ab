#include <llvm/ADT/StringRef.h>

#include "analysis/activity.h"
#include "analysis/uniformity.h"
#include "normalize/normalize.h"
#include "tree/collectives.h"
#include "tree/uses.h"

namespace adgen {
namespace {

// The support function for a loop that sums with this shuffle; empty if there is none.
std::string sumFor(const Expr& shuffle) {
  const std::string& name = shuffle->callee->name;
  return name == "__shfl_down_sync" ? "adgen::sum_down" : name == "__shfl_xor_sync" ? "adgen::sum_across" : "";
}

// The compiler takes warpSize for a variable, and would leave the support functions' loops over it rolled.
Expr withoutName(const Expr& width) {
  return width->spelling == "warpSize" ? integerLiteral(width->integer, width->type) : width;
}

// The statement, without the mask that converging may have put around it.
const Stmt& unmasked(const Stmt& stmt) {
  const auto* branch = stmt.as<If>();
  const bool isMask = branch && isVariable(branch->condition) && branch->then.size() == 1 && branch->otherwise.empty();
  return isMask && branch->condition->var->isMask ? branch->then.front() : stmt;
}

// Whether these two statements are `v += shuffle(mask, v, distance, width)`.
bool addsShuffled(const Stmt& first, const Stmt& second, const Var& distance) {
  const Expr shuffle = collectiveCallOf(first);
  if (!shuffle || sumFor(shuffle).empty() || !second.as<Assign>()) return false;
  const Expr sum = targetOf(second), term = incrementOf(*second.as<Assign>());
  return isVariable(sum) && sum->type->isFloat() && term && equal(term, refTo(declaredBy(first))) &&
         equal(shuffle->operands[1], sum) &&
         equal(shuffle->operands[2], cast(refTo(distance), shuffle->operands[2]->type)) &&
         constantOf(shuffle->operands[3]) && !mentions(shuffle->operands[0], distance);
}

// Nothing unless the loop does no more than sum variables over the lanes, at distances that halve down to 1.
Block collapseSums(const Stmt& stmt) {
  const Loop& loop = *stmt.as<Loop>();
  if (!loop.counter || loop.condition || loop.body.size() % 2 == 0 || !loop.body.front().as<Declare>()) return {};
  const Counter& counter = *loop.counter;
  const auto& [distance, halved] = *loop.body.front().as<Declare>();
  const std::int64_t trips = constantOf(counter.end).value_or(0);
  if (!isZero(counter.begin) || !isOne(counter.step) || counter.compare != Op::Less || trips < 1 || trips > 5 ||
      !halved || !distance->type->isInteger())
    return {};
  const Expr farthest = integerLiteral(1 << (trips - 1), distance->type);
  if (!equal(halved, binary(Op::ShiftRight, farthest, refTo(counter.var)))) return {};
  Block sums;
  VarSet summed;
  for (std::size_t i = 1; i < loop.body.size(); i += 2) {
    const Stmt& add = unmasked(loop.body[i + 1]);
    if (!addsShuffled(loop.body[i], add, distance) || !summed.insert(targetOf(add)->var).second) return {};
    std::vector<Expr> operands = collectiveCallOf(loop.body[i])->operands;
    operands[2] = farthest;
    operands[3] = withoutName(operands[3]);
    const Expr sum = operands[1];
    const Var total = makeLocal(sum->var->name + "_total", sum->type);
    const OriginPtr& origin = loop.body[i].origin;
    const std::string name = sumFor(collectiveCallOf(loop.body[i]));
    sums.push_back(
        {Declare{total, collectiveCall(name, Collective::Shuffle, operands, sum->type, name + "_grad")}, origin});
    sums.push_back({Assign{sum, refTo(total)}, origin});
    // No result that has a meaning comes from a masked lane, so those may take part.
    if (const auto* mask = loop.body[i + 1].as<If>()) sums.back() = {If{mask->condition, {sums.back()}, {}}, origin};
  }
  return sums;
}

}  // namespace

void recognizeShuffles(Kernel& kernel) {
  const Uniformity uniformity(kernel);
  expandEach(kernel.body, [&](Stmt stmt, Block& out) {
    if (Block sums = stmt.as<Loop>() ? collapseSums(stmt) : Block{}; !sums.empty()) return append(out, std::move(sums));
    if (const Expr made = collectiveCallOf(stmt); collectiveOf(stmt) == Collective::Shuffle) {
      const llvm::StringRef name = made->callee->name;  // __shfl_up_sync has adgen::shfl_up_grad
      if (uniformity.on(made->operands[2]) == Agreement::Block && uniformity.on(made->operands[3]) == Agreement::Block)
        stmt.as<Declare>()->value =
            collectiveCall(name.str(), Collective::Shuffle,
                           {made->operands[0], made->operands[1], made->operands[2], withoutName(made->operands[3])},
                           made->type, "adgen::" + name.ltrim('_').rsplit('_').first.str() + "_grad");
    }
    out.push_back(std::move(stmt));
  });
}

void dropExitedLanes(Block& function) {
  expandEach(function, [](Stmt stmt, Block& out) {
    if (collectiveOf(stmt) == Collective::Shuffle) {
      Expr& shuffle = stmt.as<Declare>()->value;
      std::vector<Expr> operands = shuffle->operands;
      const Var present = makeLocal("present", unsignedType());
      const Expr vote =
          collectiveCall("__ballot_sync", Collective::WarpVote, {operands[0], boolLiteral(true)}, present->type);
      out.push_back({Declare{present, vote}, stmt.origin});
      operands[0] = refTo(present);
      shuffle = withOperands(shuffle, std::move(operands));
    }
    out.push_back(std::move(stmt));
  });
}

}  // namespace adgen
