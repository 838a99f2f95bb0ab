#include "fast/early_loads.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/costs.h"
#include "fast/lifting.h"
#include "tree/collectives.h"

namespace adgen {
namespace {

constexpr std::int64_t kFewestTripsAhead = 4, kMostTripsAhead = 32;
constexpr std::uint64_t kMostRegistersAhead = 64;

// The element that each trip of some loops uses, where a guard holds.
struct Column {
  Expr trips, element, guard;  // in terms of one counter for all loops
  std::size_t position;        // of the statement that it is loaded before
  Var values;
};

// The number of trips, of a loop that counts from zero to a small constant or back. Else null.
Expr unrolledTripsOf(const Stmt& stmt) {
  const auto* loop = stmt.as<Loop>();
  const std::int64_t trips = loop && !loop->condition ? constantTripsOf(*loop).value_or(0) : 0;
  if (trips < kFewestTripsAhead || trips > kMostTripsAhead || holdsCollective(stmt)) return nullptr;
  const Counter& counter = loop->counter.value();
  const bool isLowestZero = counter.descends() ? constantOf(counter.begin) == trips - 1 : isZero(counter.begin);
  const bool willBeUnrolled = loop->unroll == "unroll" || llvm::any_of(mentionsOf(stmt), [](const Var& var) {
                                return var->isLocal() && var->isArray();
                              });
  if (!isLowestZero || !isOne(counter.step) || !willBeUnrolled ||
      anyStmt(loop->body, [](const Stmt& inner) { return inner.as<Loop>(); }))
    return nullptr;
  return counter.compare == Op::Less && counter.end->is(ExprKind::Literal) ? counter.end : integerLiteral(trips);
}

// A loop of these is loading early already.
bool isPlainCopy(const Stmt& stmt) {
  const auto* assign = stmt.as<Assign>();
  return assign && assign->target->var->isLocal() && assign->target->var->isArray() && assign->value->is(ExprKind::Ref);
}

// Whether two elements are one, whatever their variables hold.
bool areOneElement(const Expr& a, const Expr& b) {
  if (a->var != b->var) return false;
  Kernel both;
  VarSet read = readsOf(a);
  read.merge(readsOf(b));
  for (const Var& var : read)
    if (var->isLocal()) both.body.push_back({Declare{var, nullptr}});
  for (const Expr& element : {a, b}) both.body.push_back({Declare{makeLocal("value", element->type), element}});
  const Accesses accesses(both, nullptr);
  const AccessList& loads = accesses.of(a->var);
  return loads.size() == 2 && loads[0]->index == loads[1]->index;
}

class EarlyLoader {
 public:
  EarlyLoader(const Block& body, const ArrayPlan& arrays, const Prover& prover)
      : arrays_(arrays), prover_(prover), written_(reassignedIn(body)), counter_(refTo(makeLocal("ahead", intType()))) {
    forEachStmt(body, [&](const Stmt& stmt) {
      for (const Var& var : ownWrites(stmt)) ++writers_[var];
    });
  }

  // True if any load has moved.
  bool visit(Block& block) {
    bool hasMoved = false;
    for (Stmt& stmt : block)
      for (Block* inner : blocksOf(stmt)) hasMoved = visit(*inner) || hasMoved;
    block_ = &block;
    columns_.clear();
    for (position_ = 0; position_ < block.size(); ++position_) {
      trips_ = unrolledTripsOf(block[position_]);
      if (!trips_) continue;
      Loop& loop = *block[position_].as<Loop>();
      const Lifter lifter(block[position_], loop.counter.value().var);
      lifter_ = &lifter;
      own_ = loop.counter.value().var;
      const std::size_t before = columns_.size();
      visitTrip(loop.body, boolLiteral(true));
      if (columns_.size() > before || isUsed_) loop.unroll = "unroll";
      isUsed_ = false;
    }
    insertLoads(block);
    return hasMoved || !columns_.empty();
  }

 private:
  Expr lift(const Expr& value) const {
    const Expr lifted = lifter_->lift(value);
    const auto changes = [&](const Var& var) {
      return var->isMemory() ? !isReadOnly(var) : var->isArray() || reassignedIn(*block_).contains(var);
    };
    return lifted && llvm::none_of(readsOf(lifted), changes) ? substitute(lifted, {{own_, cast(counter_, own_->type)}})
                                                             : nullptr;
  }

  Expr liftElement(const Expr& element) const {
    std::vector<Expr> indices;
    for (const Expr& index : element->operands) indices.push_back(lift(index));
    const bool moves = !llvm::is_contained(indices, nullptr) &&
                       llvm::any_of(indices, [&](const Expr& index) { return mentions(index, counter_->var); });
    return moves ? refTo(element->var, std::move(indices)) : nullptr;
  }

  bool isReadOnly(const Var& array) const { return !written_.contains(array) && !array->isShared(); }

  // Not a table that all threads go through alike, or all blocks: the cache has those.
  bool isStreamed(const Var& array) const {
    const auto adjoint = arrays_.byAdjoint.find(array);
    if (adjoint != arrays_.byAdjoint.end() && adjoint->second.mayBeNull) return false;
    const Accesses& accesses = prover_.accesses();
    return llvm::any_of(accesses.of(adjoint == arrays_.byAdjoint.end() ? array : adjoint->second.primal),
                        [&](const Access* access) {
                          return llvm::any_of(access->index.atoms(), [&](AtomId id) {
                            const Atom& atom = accesses.atoms()[id];
                            if (Atoms::isThreadPosition(id))
                              return accesses.isBox() || id >= Atoms::idOf(Builtin::BlockIdx, 0);
                            return atom.node && !atom.isUniform;
                          });
                        });
  }

  // An input's adjoint whose elements each get one plain add, so that nothing changes them meanwhile.
  bool isAddedToOnce(const Var& adjoint) const {
    const auto found = arrays_.byAdjoint.find(adjoint);
    if (found == arrays_.byAdjoint.end() || found->second.argument.role != Role::In || writers_.at(adjoint) != 1)
      return false;
    const AccessList& all = found->second.accesses;
    return llvm::all_of(all, [&](const Access* access) {
      return access->index == all.front()->index && !prover_.withoutTests().mayFollow(*access, *access);
    });
  }

  // Also where only a condition reads it, and so no term is added.
  bool isOwnedWherePrimalIsRead(const Var& adjoint) const {
    const AdjointArray& array = arrays_.byAdjoint.at(adjoint);
    return prover_.isOwned(only(prover_.accesses().of(array.primal),
                                [&](const Access& access) { return access.index == array.accesses.front()->index; }));
  }

  void visitTrip(Block& block, const Expr& guard) {
    for (Stmt& stmt : block) {
      auto* branch = stmt.as<If>();
      for (Expr* expr : expressionsOf(stmt))
        if (!stmt.as<Invoke>() && !isPlainCopy(stmt) && !(stmt.as<Assign>() && expr == &stmt.as<Assign>()->target))
          *expr = replaceLoads(*expr, guard, stmt);
      if (!branch) continue;
      const Expr condition = guard ? lift(branch->condition) : nullptr;
      if (guard) outerGuard_ = guard;
      const Expr outer = outerGuard_;
      visitTrip(branch->then, condition ? binary(Op::And, guard, condition) : nullptr);
      outerGuard_ = outer;
      visitTrip(branch->otherwise, condition ? binary(Op::And, guard, unary(Op::Not, condition)) : nullptr);
      outerGuard_ = outer;
    }
  }

  // `guard` is the condition for the node's being evaluated; null if that is not known ahead.
  Expr replaceLoads(const Expr& node, const Expr& guard, const Stmt& stmt) {
    const bool isElement = node->var && node->var->isMemory() && node->type->isFloat() && !node->var->isShared();
    if (const Expr element = isElement ? liftElement(node) : nullptr)
      if (const Var values = columnFor(element, guard, stmt)) {
        isUsed_ = true;
        return refTo(values, {refTo(own_)});
      }
    if (guard) outerGuard_ = guard;
    std::vector<Expr> operands;
    for (const auto& [i, operand] : llvm::enumerate(node->operands))
      operands.push_back(replaceLoads(operand, i > 0 && isLazy(node) ? nullptr : guard, stmt));
    return withOperands(node, std::move(operands));
  }

  const Column* find(const Expr& element, const Expr& guard) const {
    const auto found = llvm::find_if(columns_, [&](const Column& column) {
      return equal(column.trips, trips_) && equal(column.element, element) &&
             (isOne(column.guard) || equal(column.guard, guard));
    });
    return found == columns_.end() ? nullptr : &*found;
  }

  Var columnFor(const Expr& element, Expr guard, const Stmt& stmt) {
    const bool isAddedTo = !isReadOnly(element->var);
    if (!isStreamed(element->var) ||
        (isAddedTo && !(llvm::is_contained(ownWrites(stmt), element->var) && isAddedToOnce(element->var))))
      return nullptr;
    if (const Column* known = isAddedTo ? nullptr : find(element, guard ? guard : outerGuard_)) return known->values;
    // An adjoint's element exists if its primal's does.
    if (!guard && isAddedTo && find(refTo(arrays_.byAdjoint.at(element->var).primal, element->operands), outerGuard_) &&
        isOwnedWherePrimalIsRead(element->var))
      guard = outerGuard_;
    if (!guard) return nullptr;
    const TypePtr type = arrayOf(element->type, trips_->integer, trips_->spelling);
    Var values =
        makeVariable({.name = element->var->name + "_ahead", .type = type, .isAdjoint = element->var->isAdjoint});
    columns_.push_back({trips_, element, guard, isAddedTo ? position_ : earliestFor(element, guard), values});
    std::uint64_t bytes = 0;
    for (const Column& column : columns_) bytes += leaderOf(column) ? 0 : column.values->type->bytes;
    if (bytes <= kMostRegistersAhead * floatType()->bytes) return values;
    columns_.pop_back();
    return nullptr;
  }

  Expr previousTrip() const { return binary(Op::Subtract, counter_, integerLiteral(1)); }

  // The column that had this one's element a trip earlier, as t[k + 1] has for t[k]. Else null.
  const Column* leaderOf(const Column& column) const {
    const Expr& guard = column.guard;
    const bool holdsEarlier =
        !mentions(guard, counter_->var) ||
        (guard->is(Op::Less) && equal(guard->operands[0], counter_) && !mentions(guard->operands[1], counter_->var));
    const auto found = llvm::find_if(columns_, [&](const Column& other) {
      return holdsEarlier && &other != &column && other.position == column.position && equal(other.guard, guard) &&
             equal(other.trips, column.trips) &&
             areOneElement(substitute(other.element, {{counter_->var, previousTrip()}}), column.element);
    });
    return found == columns_.end() || !isReadOnly(column.element->var) ? nullptr : &*found;
  }

  // Before the first loop with these trips, if all that the address needs is declared by then.
  std::size_t earliestFor(const Expr& element, const Expr& guard) const {
    std::size_t first = 0;
    while (!unrolledTripsOf((*block_)[first]) || !equal(unrolledTripsOf((*block_)[first]), trips_)) ++first;
    for (std::size_t i = first; i < position_; ++i)
      if (const Var declared = declaredBy((*block_)[i]);
          declared && (mentions(element, declared) || mentions(guard, declared)))
        return position_;
    return first;
  }

  void insertLoads(Block& block) const {
    Block out;
    for (std::size_t i = 0; i < block.size(); ++i) {
      const OriginPtr& origin = block[i].origin;
      Block loops;
      for (const Column& column : columns_) {
        if (column.position != i) continue;
        out.push_back({Declare{column.values, nullptr}, origin});
        auto loop = llvm::find_if(
            loops, [&](const Stmt& known) { return equal(known.as<Loop>()->counter.value().end, column.trips); });
        if (loop == loops.end())
          loop = loops.insert(loop, {Loop{upTo(counter_->var, column.trips), nullptr, {}, "unroll"}, origin});
        Expr value = select(column.guard, column.element, literal(0, column.element->type));
        if (const Column* leader = leaderOf(column))
          value =
              select(binary(Op::Greater, counter_, integerLiteral(0)), refTo(leader->values, {previousTrip()}), value);
        loop->as<Loop>()->body.push_back({Assign{refTo(column.values, {counter_}), value}, origin});
      }
      for (const Stmt& loop : loops) append(out, cloned({loop}));
      out.push_back(std::move(block[i]));
    }
    block = std::move(out);
  }

  const ArrayPlan& arrays_;
  const Prover& prover_;
  VarSet written_;
  VarMap<unsigned> writers_;
  Expr counter_;
  // Of the block and the loop being visited.
  const Block* block_ = nullptr;
  std::vector<Column> columns_;
  std::size_t position_ = 0;
  Expr trips_, outerGuard_;  // the latter is the innermost guard that is known ahead
  Var own_;
  const Lifter* lifter_ = nullptr;
  bool isUsed_ = false;
};

}  // namespace

void loadEarly(AdjointKernel& adjoint, const ArrayPlan& arrays, const Prover& prover) {
  if (arrays.workingCopies.size() ==
          static_cast<std::size_t>(
              llvm::count_if(llvm::make_first_range(arrays.workingCopies), std::mem_fn(&Variable::isShared))) &&
      EarlyLoader(adjoint.body, arrays, prover).visit(adjoint.body))
    adjoint.explain("Unrolled loops make their loads ahead of time, so that they wait for memory once.");
}

}  // namespace adgen
