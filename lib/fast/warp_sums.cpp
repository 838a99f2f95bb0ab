#include "fast/warp_sums.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/costs.h"
#include "analysis/loops.h"
#include "fast/atomics.h"
#include "fast/dependents.h"
#include "fast/lifting.h"
#include "fast/ring.h"
#include "tree/algebra.h"
#include "tree/collectives.h"

namespace adgen {
namespace {

constexpr std::size_t kMostElements = 32;  // one for each lane
constexpr std::int64_t kFewestLanes = 4;

// A quotient by something large enough, which neighbouring lanes mostly share.
bool joinsLanes(const Expr& node) {
  if (!node->type->isInteger() || (!node->is(Op::Divide) && !node->is(Op::ShiftRight))) return false;
  const std::optional<std::int64_t> by = constantOf(node->operands[1]);
  return (!by || *by >= (node->is(Op::Divide) ? kFewestLanes : 2)) && !loadsFromMemory(node->operands[0]);
}

bool never(const Expr& /*node*/) { return false; }

void addOnce(const Expr& value, std::vector<Expr>& list) {
  if (llvm::none_of(list, [&](const Expr& known) { return equal(known, value); })) list.push_back(value);
}

// Adds the parts of an index that lanes must agree on, which are computed before `counter`'s loop. False if one of them
// can't be compared.
bool findKeys(const Expr& value, const Var& counter, std::vector<Expr>& keys) {
  const auto mayDiffer = [&](const Var& var) {
    return var != counter &&
           (var->isLocal() || var->storage == Storage::Tape || var->root == builtin(Builtin::ThreadIdx, 0)->root);
  };
  if (llvm::none_of(readsOf(value), mayDiffer)) return true;
  const bool isOffset = value->is(ExprKind::Binary) && !joinsLanes(value) && constantOf(value->operands[1]);
  if (!isOffset && !(counter && (mentions(value, counter) || mayFault(value))) && !value->type->isFloat() &&
      !value->type->isEnum) {
    addOnce(value, keys);
    return true;
  }
  return !(value->var && mayDiffer(value->var)) &&
         llvm::all_of(value->operands, [&](const Expr& operand) { return findKeys(operand, counter, keys); });
}

// The outermost parts of an address that may fault.
void findRisks(const Expr& value, std::vector<Expr>& risks) {
  if (!value->is(Op::Add) && !value->is(Op::Subtract) && !value->is(Op::Multiply) && !value->is(ExprKind::Cast)) {
    if (mayFault(value)) addOnce(value, risks);
    return;
  }
  for (const Expr& operand : value->operands) findRisks(operand, risks);
}

// Whether it is safe to form either element's address once the other has had a term.
bool runSameRisks(const Expr& a, const Expr& b) {
  std::vector<Expr> first, second;
  for (const Expr& index : a->operands) findRisks(index, first);
  for (const Expr& index : b->operands) findRisks(index, second);
  return std::ranges::is_permutation(first, second, [](const Expr& x, const Expr& y) { return equal(x, y); });
}

class WarpSummer {
 public:
  WarpSummer(AdjointKernel& adjoint, const ArrayPlan& arrays) : adjoint_(adjoint), arrays_(arrays) {
    VarSet own = {builtin(Builtin::ThreadIdx, 0)};
    for (const Var& var : mentionsOf(adjoint.body))
      if (var->storage == Storage::Tape && var->scalarType()->isFloat()) own.insert(var);
    differing_ = dependentsOf(own, adjoint.body, joinsLanes);
  }

  void visit(Block& block) {
    Block out;
    for (Stmt& stmt : block) append(out, rewriteStmt(std::move(stmt), true));
    block = combineRuns(std::move(out));
  }

 private:
  void explain() { adjoint_.explain("Lanes that add to the same element combine their terms before the atomic."); }

  Block rewriteStmt(Stmt stmt, bool mayFormRing) {
    const bool isRing = mayFormRing && stmt.as<Loop>() && suitsRing(stmt);
    const Stmt asItWas = isRing ? stmt : Stmt{};
    const SharedAdds adds = stmt.as<Loop>() ? takeSharedAdds(stmt, isRing) : SharedAdds{};
    if (!adds.elements.empty()) explain();
    if (isRing && !adds.elements.empty())
      return runInRing(std::move(stmt), adds, asItWas, [&](Stmt rest) { return rewriteStmt(std::move(rest), false); });
    for (Block* inner : blocksOf(stmt)) visit(*inner);
    return adds.elements.empty() ? Block{std::move(stmt)} : runInStep(std::move(stmt), adds);
  }

  bool differsByLane(const Expr& element) const {
    return llvm::any_of(element->operands, [&](const Expr& index) { return dependsOn(index, differing_, joinsLanes); });
  }

  std::optional<AtomicAdd> sharedAddOf(const Stmt& stmt) const {
    std::optional<AtomicAdd> add = atomicAddOf(stmt);
    const bool isShared =
        add && !differsByLane(add->element) && !hasEffects(add->element) &&
        (add->element->var->isShared() || arrays_.byAdjoint.at(add->element->var).argument.role == Role::In);
    return isShared ? add : std::nullopt;
  }

  static bool isOnlyAddedTo(const Stmt& loop, const Var& array) {
    return !anyStmt(loop, [&](const Stmt& stmt) {
      const std::optional<AtomicAdd> add = atomicAddOf(stmt);
      const auto touches = [&](const Expr& expr) { return mentions(expr, array); };
      return add ? touches(add->value) : llvm::any_of(expressionsOf(stmt), touches);
    });
  }

  // The trips must be free to run in any order, and lanes at different trips must not spoil each other's accesses.
  bool suitsRing(const Stmt& stmt) const {
    const Loop& loop = *stmt.as<Loop>();
    if (!loop.counter || loop.condition || loop.counter->compare != Op::Less || !isOne(loop.counter->step) ||
        constantTripsOf(loop).value_or(kRingTrips) < kRingTrips)
      return false;
    const VarSet moving = dependentsOf({loop.counter->var}, loop.body, never);
    bool suits =
        !anyStmt(stmt, [](const Stmt& inner) { return inner.as<Invoke>() && inner.as<Invoke>()->updates.empty(); });
    forEachNode(loop.body, [&](const Expr& node) {
      const auto moves = [&](const Expr& index) { return mentionsAny(index, moving); };
      if (node->var && llvm::any_of(node->operands, moves) && (node->var->isLocal() || differsByLane(node)))
        suits = false;
    });
    return suits && llvm::all_of(writesOf(stmt), [&](const Var& var) {
             return var->isMemory() ? isOnlyAddedTo(stmt, var)
                                    : var->isLocal() && var->scalarType()->isFloat() && isOnlySummed(loop, var);
           });
  }

  // Redirects the adds that the loop makes itself, not in a loop inside it, to locals.
  SharedAdds takeSharedAdds(Stmt& stmt, bool isRing) const {
    Loop& loop = *stmt.as<Loop>();
    SharedAdds adds{loop.counter && !loop.condition ? loop.counter->var : listedTripOf(loop)};
    const auto isOdd = [](const Expr& bound) { return bound->type->bytes < intType()->bytes || bound->type->isEnum; };
    if (!adds.counter || differing_.contains(adds.counter) || holdsCollective(stmt) || isOdd(refTo(adds.counter)) ||
        (loop.counter && (mayFault(loop.counter->step) || llvm::any_of(expressionsOf(std::as_const(stmt)), isOdd))))
      return {};
    if (!isRing) adds.hasTerms = makeFlag("has_terms");
    const Stmt original = stmt;
    redirect(loop.body, original, Lifter(original, adds.counter), adds);
    return adds;
  }

  void redirect(Block& block, const Stmt& loop, const Lifter& lifter, SharedAdds& adds) const {
    OriginPtr last;
    VarSet flags;
    for (Stmt& stmt : block) {
      if (stmt.as<If>())
        for (Block* arm : blocksOf(stmt)) redirect(*arm, loop, lifter, adds);
      const std::optional<AtomicAdd> add = sharedAddOf(stmt);
      if (!add || !isOnlyAddedTo(loop, add->element->var)) continue;
      const SharedElement* shared = share(add->element, lifter, adds);
      if (!shared) continue;
      stmt = {Assign{refTo(shared->sum), plus(refTo(shared->sum), add->value)}, last = stmt.origin, stmt.cited};
      for (const Var& flag : {adds.hasTerms, shared->isReached})
        if (flag) flags.insert(flag);
    }
    for (const Var& flag : flags) block.push_back({Assign{refTo(flag), boolLiteral(true)}, last});
  }

  static const SharedElement* share(const Expr& element, const Lifter& lifter, SharedAdds& adds) {
    std::vector<Expr> indices, keys = adds.keys;
    for (const Expr& index : element->operands)
      if (!indices.emplace_back(lifter.lift(index)) || !findKeys(indices.back(), adds.counter, keys)) return nullptr;
    const Expr lifted = refTo(element->var, std::move(indices));
    const auto known =
        llvm::find_if(adds.elements, [&](const SharedElement& shared) { return equal(shared.element, lifted); });
    if (known != adds.elements.end()) return &*known;
    if (adds.elements.size() == kMostElements) return nullptr;
    adds.keys = std::move(keys);
    SharedElement fresh{lifted,
                        makeVariable({.name = element->var->name + "_sum", .type = element->type, .isAdjoint = true})};
    if (adds.hasTerms && llvm::any_of(lifted->operands, mayFault)) {
      const auto alike = llvm::find_if(
          adds.elements, [&](const SharedElement& shared) { return runSameRisks(shared.element, lifted); });
      fresh.isReached = alike != adds.elements.end() ? alike->isReached : makeFlag("adds_to_" + element->var->name);
    }
    return &adds.elements.emplace_back(std::move(fresh));
  }

  // Outside such loops, adds that follow one another are made together by the lanes that happen to be there.
  Block combineRuns(Block block) {
    Block out;
    std::vector<std::pair<Expr, Expr>> terms;
    std::vector<Expr> keys;
    VarSet read;
    OriginPtr origin;
    const auto flush = [&] {
      if (!terms.empty()) explain();
      append(out, addTogether(peersBy({}, std::exchange(keys, {})), std::exchange(terms, {}), origin));
      read.clear();
    };
    const auto isTarget = [&](const Var& var) { return var->isAdjoint && read.contains(var); };
    for (Stmt& stmt : block) {
      const std::optional<AtomicAdd> add = sharedAddOf(stmt);
      if (add && llvm::any_of(readsOf(add->value), isTarget)) flush();
      std::vector<Expr> more = keys;
      if (add && terms.size() < kMostElements &&
          llvm::all_of(add->element->operands, [&](const Expr& index) { return findKeys(index, nullptr, more); })) {
        const Var term = makeVariable({.name = add->element->var->name + "_term",
                                       .type = add->value->type,
                                       .standing = Standing::Named,
                                       .isAdjoint = true});
        out.push_back({Declare{term, add->value}, origin = stmt.origin, stmt.cited});
        terms.emplace_back(add->element, refTo(term));
        addReads(add->element, read);
        keys = std::move(more);
        continue;
      }
      const auto isInAddress = [&](const Var& var) { return read.contains(var); };
      if (holdsBarrier(stmt) || llvm::any_of(writesOf(stmt), isInAddress) || llvm::any_of(mentionsOf(stmt), isTarget))
        flush();
      out.push_back(std::move(stmt));
    }
    flush();
    return out;
  }

  AdjointKernel& adjoint_;
  const ArrayPlan& arrays_;
  VarSet differing_;  // what neighbouring lanes are likely to have different values of
};

}  // namespace

void sumOverWarps(AdjointKernel& adjoint, const ArrayPlan& arrays) { WarpSummer(adjoint, arrays).visit(adjoint.body); }

}  // namespace adgen
