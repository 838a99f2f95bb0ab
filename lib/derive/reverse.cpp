#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "derive/reverser.h"
#include "tree/collectives.h"
#include "tree/supplied.h"
#include "tree/uses.h"

namespace adgen {
namespace {

Var copyOf(const Var& var) { return makeVariable(*var); }

Declare markOf(const Assign& store) {
  static const auto kStored = std::make_shared<const Callee>(Callee{.name = "stored", .meaning = Meaning::Stored});
  return {makeLocal("stored", store.value->type), call(kStored, {store.value, store.target}, store.value->type)};
}

}  // namespace

Reversed reverse(const Block& body, const ReverseInputs& inputs) { return Reverser(inputs).run(body); }

Reversed Reverser::run(const Block& body) {
  findSuppliedState(body);
  Block adjoint = sweep(body, inputs_.workingCopies);
  rewrite(adjoint, [](const Expr& node) { return node->is(Meaning::Link) ? node->operands[0] : node; });
  return {std::move(adjoint), std::move(saves_), std::move(recounts_), std::move(tripsPerSlot_), std::move(methods_)};
}

Block Reverser::sweep(llvm::ArrayRef<Stmt> body, Names names) {
  Sweep parts = sweepApart(body, std::move(names));
  append(parts.forward, std::move(parts.back));
  return std::move(parts.forward);
}

Reverser::Sweep Reverser::sweepApart(llvm::ArrayRef<Stmt> body, Names names) {
  Block out;
  std::vector<VarMap<Var>> overwritten(body.size());
  std::map<const Stmt*, Recording> recordings;
  for (const auto& [stmt, copies] : llvm::zip(body, overwritten)) {
    for (const Var& var : stateOf(writesOf(stmt))) {
      copies[var] = makeVariable({.name = "old_" + var->name,
                                  .type = var->type,
                                  .standing = Standing::Temporary,
                                  .snapshotOf = var->isShared() && isInStep_ ? var : nullptr});
      saves_[copies[var]] = &stmt;
      out.push_back(
          {Declare{copies[var], substitute(refTo(var), names)}, stmt.origin, false, "needed after it is overwritten"});
    }
    if (stmt.as<Loop>() && !isRecordedLate(stmt))
      recordings[&stmt] = recordLoop(stmt, names, out);
    else
      appendForward(stmt, names, out);
  }
  Block forward = std::exchange(out, {});
  declareAdjoints(body, out);

  for (std::size_t i = body.size(); i-- > 0;) {
    const Stmt& stmt = body[i];
    const Recording* recording = recordings.contains(&stmt) ? &recordings.at(&stmt) : nullptr;
    Names after;
    for (const auto& [var, copy] : overwritten[i]) {
      after[var] = substitute(refTo(var), names);
      // Undoing goes only backwards, so what a loop puts back trip by trip must not be put back ahead of it.
      if (!var->isMemory())
        names[var] = refTo(copy);
      else if (!recording || !recording->tapes.contains(var))
        out.push_back({Assign{names.at(var), refTo(copy)}, stmt.origin});
    }
    if (const auto* declare = stmt.as<Declare>()) after[declare->var] = substitute(refTo(declare->var), names);
    if (isSuppliedAdjoint(stmt))
      runSupplied(stmt, names, out);
    else if (stmt.as<If>())
      reverseIf(stmt, names, out);
    else if (recording)
      reverseLoop(stmt, *recording, names, after, out);
    else if (stmt.as<Loop>())
      sweepAgain(stmt, stmt, names, out);
    else if (stmt.as<Barrier>())
      appendForward(stmt, names, out);
    else
      reverseStep(stmt, names, after, out);
    // With this, the stores that were made again inside needn't be undone one by one.
    for (const auto& [var, copy] : overwritten[i])
      if (copy->snapshotOf && isCompound(stmt)) out.push_back({Assign{names.at(var), refTo(copy)}, stmt.origin});
  }
  return {std::move(forward), std::move(out)};
}

void Reverser::declareAdjoints(llvm::ArrayRef<Stmt> body, Block& out) {
  for (const Stmt& stmt : body) {
    const auto* declare = stmt.as<Declare>();
    if (declare && declare->var->standing == Standing::Shorthand) namedLoads_[declare->var] = declare->value;
    if (!declare || !hasAdjoint(declare->var) || namedLoads_.contains(declare->var)) continue;
    // A collective's result has a name only to keep the call in its place, which its adjoint doesn't need.
    if (collectiveCallOf(stmt))
      localAdjoints_.try_emplace(declare->var,
                                 makeAdjoint(declare->var->name, declare->var->type, Standing::Temporary));
    const auto seed = inputs_.seeds.find(declare->var);
    out.push_back({Declare{adjointOf(refTo(declare->var), {})->var,
                           seed == inputs_.seeds.end() ? literal(0, declare->var->scalarType()) : seed->second},
                   stmt.origin});
  }
}

Stmt Reverser::rewind(const Stmt& stmt) {
  return {Barrier{}, stmt.origin, false, "the threads go back to an earlier phase"};
}

bool Reverser::isRecordedLate(const Stmt& stmt) const {
  return isInStep_ && !holdsBarrier(stmt) && llvm::any_of(stateOf(writesOf(stmt)), [&](const Var& var) {
           return var->isMemory() && inputs_.exchanged.contains(inputs_.workingCopies.at(var)->var);
         });
}

void Reverser::sweepAgain(const Stmt& owner, llvm::ArrayRef<Stmt> body, Names names, Block& out) {
  const llvm::SaveAndRestore inStep(isInStep_, holdsBarrier(owner));
  const llvm::SaveAndRestore goingBack(isGoingBack_, !isInStep_ || isGoingBack_);
  VarSet written;
  for (const Stmt& stmt : body) written.merge(writesOf(stmt));
  for (const Stmt& stmt : body)
    if (declaredBy(stmt)) written.erase(declaredBy(stmt));
  for (const Var& var : written)
    if (!var->isMemory()) out.push_back({restart(var, substitute(refTo(var), names), "now", names).node, owner.origin});
  if (isInStep_) out.push_back(rewind(owner));
  append(out, sweep(body, std::move(names)));
}

void Reverser::appendForward(const Stmt& stmt, Names& names, Block& out) {
  if (isSuppliedAdjoint(stmt) || (isInSupplied_ && translateSupplied(stmt, names, out))) return;
  const auto isLeftOut = [&](const Var& var) {
    return var->isMemory() &&
           (!inputs_.workingCopies.contains(var) || (isGoingBack_ && inputs_.refilled.contains(var)));
  };
  if (const auto* branch = stmt.as<If>()) {
    If copy{conditionOf(*branch, names), {}, {}, branch->isEarlyExit};
    appendForward(branch->then, names, copy.then);
    appendForward(branch->otherwise, names, copy.otherwise);
    out.push_back({std::move(copy), stmt.origin});
    return;
  }
  if (const auto* loop = stmt.as<Loop>()) {
    Stmt copy{Loop{loop->counter, loop->condition, {}, loop->unroll}, stmt.origin};
    if (auto& counter = copy.as<Loop>()->counter)
      names[loop->counter->var] = refTo(counter->var = copyOf(counter->var));
    substitute(copy, names);
    appendForward(loop->body, names, copy.as<Loop>()->body);
    out.push_back(std::move(copy));
    return;
  }
  Stmt copy = stmt;
  if (const auto* assign = copy.as<Assign>(); assign && isLeftOut(assign->target->var)) {
    if (!inputs_.marked.contains(assign->target->var)) return;
    copy.node = markOf(*assign);
  }
  if (auto* invoke = copy.as<Invoke>();
      invoke && std::erase_if(invoke->updates, isLeftOut) > 0 && invoke->updates.empty())
    return;
  substitute(copy, names);
  if (auto* declare = copy.as<Declare>()) {
    const Var original = declare->var;
    names[original] = refTo(declare->var = copyOf(original));
    // It will be copied before it is first assigned, and that copy must not be of garbage.
    if (!declare->value) declare->value = literal(0, original->scalarType());
  }
  out.push_back(std::move(copy));
}

void Reverser::appendForward(const Block& block, Names names, Block& out) {
  for (const Stmt& stmt : block) appendForward(stmt, names, out);
}

void Reverser::reverseIf(const Stmt& stmt, const Names& names, Block& out) {
  const If& branch = *stmt.as<If>();
  If reversed{conditionOf(branch, names), {}, {}, branch.isEarlyExit};
  if (!branch.then.empty()) sweepAgain(stmt, branch.then, names, reversed.then);
  if (!branch.otherwise.empty()) sweepAgain(stmt, branch.otherwise, names, reversed.otherwise);
  out.push_back({std::move(reversed), stmt.origin});
}

// A recomputed float may round differently, so whether a trip ended its loop is taken from the forward sweep.
Expr Reverser::conditionOf(const If& branch, const Names& names) const {
  if (busyBranches_.contains(&branch)) return boolLiteral(!branch.then.empty());
  const auto decision = branch.exitFlag ? exitDecisions_.find(branch.exitFlag) : exitDecisions_.end();
  if (decision == exitDecisions_.end()) return substitute(branch.condition, names);
  return branch.exitsWhen ? decision->second : unary(Op::Not, decision->second);
}

VarSet Reverser::stateOf(VarSet written) const {
  std::erase_if(written, [&](const Var& var) {
    return var->isMemory() &&
           (!inputs_.workingCopies.contains(var) || suppliedState_.contains(var) || inputs_.refilled.contains(var));
  });
  return written;
}

// A working copy is too large to duplicate, so it is put back in place.
Stmt Reverser::restart(const Var& var, const Expr& value, const std::string& suffix, Names& names) {
  if (var->isMemory()) return {Assign{names.at(var), value}};
  Variable fresh = *var;
  fresh.suffix = suffix;
  fresh.standing =
      value->is(ExprKind::Ref) && value->var->storage == Storage::Tape ? Standing::Named : Standing::Temporary;
  names[var] = refTo(makeVariable(std::move(fresh)));
  return {Declare{names[var]->var, value}};
}

bool Reverser::hasAdjoint(const Var& var) const {
  return var->isLocal() ? var->scalarType()->isFloat() && inputs_.activity.hasAdjoint(var)
                        : inputs_.adjoints.contains(var);
}

Expr Reverser::adjointOf(const Expr& reference, const Names& names) {
  const Var& var = reference->var;
  if (const auto load = namedLoads_.find(var); load != namedLoads_.end()) return adjointOf(load->second, names);
  if (var->isLocal() && !localAdjoints_.contains(var))
    localAdjoints_[var] = makeAdjoint(var->name, var->type, var->standing);
  const Expr whole = var->isLocal() ? refTo(localAdjoints_[var]) : inputs_.adjoints.at(var);
  std::vector<Expr> indices = whole->operands;
  for (const Expr& index : reference->operands) indices.push_back(substitute(index, names));
  return refTo(whole->var, std::move(indices));
}

}  // namespace adgen
