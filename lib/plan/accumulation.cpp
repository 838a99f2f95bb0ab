#include "plan/accumulation.h"

#include <llvm/ADT/STLExtras.h>

#include "tree/algebra.h"
#include "tree/collectives.h"
#include "tree/runtime_calls.h"
#include "tree/uses.h"

namespace adgen {
namespace {

// An index as something plus a constant.
std::pair<Expr, std::int64_t> splitConstant(const Expr& index) {
  if (index->is(ExprKind::Literal)) return {integerLiteral(0), index->integer};
  if (!(index->is(Op::Add) || index->is(Op::Subtract)) || !index->operands[1]->is(ExprKind::Literal)) return {index, 0};
  const Expr& rest = index->operands[0];
  return {rest->is(ExprKind::Cast) && widens(rest->operands[0]->type, rest->type) ? rest->operands[0] : rest,
          index->operands[1]->integer * (index->is(Op::Add) ? 1 : -1)};
}

// A pointer may run on from one row into the next, so a gap of whole rows carries into the subscript before.
bool areNeighbours(const Expr& a, const Expr& b) {
  if (a->operands.size() != b->operands.size()) return false;
  std::vector<std::int64_t> lengths;
  for (const Type* level = a->var->type.get(); lengths.size() < a->operands.size(); level = level->element.get())
    lengths.push_back(lengths.empty() ? 0 : static_cast<std::int64_t>(level->length));
  std::int64_t gap = 0;
  for (std::size_t i = lengths.size(); i-- > 0;) {
    const auto first = splitConstant(a->operands[i]), second = splitConstant(b->operands[i]);
    if (!equal(first.first, second.first)) return false;
    gap += first.second - second.second;
    if (lengths[i] == 0) break;
    if (gap % lengths[i] != 0) return true;
    gap /= lengths[i];
  }
  return gap != 0;
}

// Whether the statement may touch this element, or change which element the expression means.
bool interferes(const Stmt& stmt, const Expr& element) {
  bool touches = false;
  forEachStmt(stmt, [&](const Stmt& inner) {
    for (const Expr& expr : expressionsOf(inner))
      touches = touches || anyNode(expr, [&](const Expr& node) {
                  return node->var == element->var && !areNeighbours(node, element);
                });
  });
  const VarSet written = writesOf(stmt);
  return touches || holdsBarrier(stmt) ||
         llvm::any_of(element->operands, [&](const Expr& index) { return mentionsAny(index, written); });
}

class Placer {
 public:
  Placer(const ArrayPlan& arrays, const Prover& prover, Assumptions* assumptions, bool isDeviceFunction)
      : arrays_(arrays), prover_(prover), assumptions_(assumptions), isDeviceFunction_(isDeviceFunction) {}

  void place(Block& block) {
    Block out;
    std::vector<Stmt> clears;  // the zeros that taken adjoints are still owed
    for (Stmt& stmt : block) {
      for (Block* inner : blocksOf(stmt)) place(*inner);
      guardSeedReads(stmt);
      if (settleClears(stmt, clears, out)) continue;
      if (stmt.as<Consume>())
        placeConsume(stmt, clears, out);
      else if (stmt.as<Accumulate>())
        placeAccumulate(stmt, out);
      else
        out.push_back(std::move(stmt));
    }
    for (const Stmt& clear : clears) emitIfPassed(clear, out);
    block = std::move(out);
  }

 private:
  const AdjointArray& arrayOf(const Expr& element) const { return arrays_.byAdjoint.at(element->var); }

  // An element that one thread stores is its own for that phase, so loads and stores are judged apart.
  bool isOwnedInPhase(const AdjointArray& array, const Stmt& source, Access::Kind kind) const {
    const Phases& phases = prover_.accesses().phases();
    return prover_.isOwnedInPhase(only(array.accesses, [&](const Access& access) {
      const auto storesIt = [&](const Access* other) {
        return other->writes() && other->phase == access.phase && other->around == access.around &&
               other->index == access.index;
      };
      return access.kind == kind && phases.areConcurrent(access.phase, phases.of(source)) &&
             (access.writes() || llvm::none_of(array.accesses, storesIt));
    }));
  }

  bool isOwned(const Stmt& stmt) {
    const Expr element = targetOf(stmt);
    const AdjointArray& array = arrayOf(element);
    if (element->var->isShared()) {
      const auto* add = stmt.as<Accumulate>();
      return (!add || isOwnedInPhase(array, *add->source, Access::Kind::Load)) &&
             isOwnedInPhase(array, add ? *add->source : *stmt.as<Consume>()->source, Access::Kind::Store);
    }
    if (isDeviceFunction_) return element->var->root->isReference || stmt.as<Consume>();
    const auto [known, isNew] = owned_.try_emplace(element->var);
    if (isNew) known->second = array.argument.isArray() && assumptions_ && prover_.isOwned(array.accesses);
    if (known->second && array.argument.role == Role::In) assumptions_->distinctAdjoints = true;
    return known->second;
  }

  std::string whyShared(const Expr& element) const {
    const AdjointArray& array = arrayOf(element);
    const Atoms& atoms = prover_.accesses().atoms();
    const auto isComputed = [&](AtomId id) {
      return !atoms[id].isUniform && !Atoms::isThreadPosition(id) && atoms[id].step.isZero();
    };
    const bool isIrregular = llvm::any_of(
        array.accesses, [&](const Access* access) { return llvm::any_of(access->index.atoms(), isComputed); });
    const std::string& name = array.argument.name;
    if (isIrregular) return "threads may compute the same index into " + name;
    return assumptions_ ? "several threads use this element of " + name : "threads may share this element of " + name;
  }

  void emitIfPassed(Stmt stmt, Block& out) const {
    const Var adjoint = ownWrites(stmt).front();
    if (arrays_.byAdjoint.at(adjoint).mayBeNull) stmt = {If{isPassed(adjoint), {stmt}, {}}, stmt.origin, stmt.cited};
    out.push_back(std::move(stmt));
  }

  Expr orZero(const Expr& element, const Expr& value) const {
    return arrayOf(element).mayBeNull ? select(isPassed(element->var), value, literal(0, value->type)) : value;
  }

  // The reverse of `y[i] += e` reads the adjoint in place.
  void guardSeedReads(Stmt& stmt) const {
    auto expressions = expressionsOf(stmt);
    if (targetOf(stmt)) expressions.pop_back();
    for (Expr* expr : expressions)
      *expr = rewrite(*expr, [&](const Expr& node) {
        if (node->is(Op::Address) && node->operands[0]->is(ExprKind::Select))  // which is no read
          return unary(Op::Address, node->operands[0]->operands[1]);
        return node->var && arrays_.byAdjoint.contains(node->var) ? orZero(node, node) : node;
      });
  }

  // An early store of zero stalls the loads behind it, so it waits as long as it can. If the element's next use is an
  // add, the two become one store; then the result is true.
  bool settleClears(const Stmt& next, std::vector<Stmt>& clears, Block& out) const {
    bool isMerged = false;
    std::erase_if(clears, [&](const Stmt& clear) {
      const Expr element = targetOf(clear);
      const auto* add = next.as<Accumulate>();
      if (add && equal(add->target, element) && !mentions(add->value, element->var)) {
        isMerged = true;
        return true;
      }
      if (!interferes(next, element)) return false;
      emitIfPassed(clear, out);
      return true;
    });
    if (isMerged) emitIfPassed({Assign{targetOf(next), next.as<Accumulate>()->value}, next.origin, next.cited}, out);
    return isMerged;
  }

  void placeConsume(const Stmt& stmt, std::vector<Stmt>& clears, Block& out) {
    const auto& [var, element, source] = *stmt.as<Consume>();
    const AdjointArray& array = arrayOf(element);
    const Expr zero = literal(0, element->type);
    Expr value = element;
    std::string note;
    if (array.seedUse == SeedUse::Claim) {
      value = call(runtime::kClaim, {refTo(array.claims), flatIndexOf(element), element}, element->type, true);
      note = "it may be stored twice, and counts once";
    } else if (array.seedUse == SeedUse::Take && isOwned(stmt)) {
      clears.push_back({Assign{element, zero}, stmt.origin, false, "the store replaced its old value"});
    } else if (array.seedUse == SeedUse::Take) {
      value = call(runtime::kTake, {unary(Op::Address, element)}, element->type, true);
      note = whyShared(element);
    }
    out.push_back({Declare{var, orZero(element, value)}, stmt.origin, stmt.cited, note});
  }

  // An atomic on a shared float is a loop that retries, so lanes that collide on it must combine their terms first.
  bool isReadByManyLanes(const Stmt& stmt) const {
    const Phase phase = prover_.accesses().phases().of(*stmt.as<Accumulate>()->source);
    return llvm::any_of(arrayOf(targetOf(stmt)).accesses, [&](const Access* load) {
      return load->phase == phase && !load->writes() && llvm::all_of(load->index.atoms(), [&](AtomId id) {
               const Atom& atom = prover_.accesses().atoms()[id];
               return atom.isCommon || atom.isTrip ||
                      (Atoms::isThreadPosition(id) && id != Atoms::idOf(Builtin::ThreadIdx, 0));
             });
    });
  }

  void placeAccumulate(Stmt& stmt, Block& out) {
    const Expr element = targetOf(stmt);
    const Expr value = stmt.as<Accumulate>()->value;
    if (isOwned(stmt)) {
      stmt.node = Assign{element, plus(element, value)};
    } else {
      const char* add = element->var->isShared() ? (isReadByManyLanes(stmt) ? runtime::kAddByWarp : runtime::kAtomicAdd)
                        : isDeviceFunction_      ? runtime::kAddAnywhere
                                                 : runtime::kAtomicAdd;
      stmt.node = Invoke{call(add, {unary(Op::Address, element), value}, element->type, true), {element->var}};
      stmt.note = whyShared(element);
    }
    emitIfPassed(std::move(stmt), out);
  }

  const ArrayPlan& arrays_;
  const Prover& prover_;
  Assumptions* assumptions_;
  bool isDeviceFunction_;
  VarMap<bool> owned_;
};

}  // namespace

void placeAccumulations(Block& body, const ArrayPlan& arrays, const Prover& prover, Assumptions* assumptions,
                        bool isDeviceFunction) {
  Placer(arrays, prover, assumptions, isDeviceFunction).place(body);
}

}  // namespace adgen
