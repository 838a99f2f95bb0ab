#include <llvm/ADT/STLExtras.h>

#include "derive/reverser.h"
#include "tree/uses.h"

namespace adgen {
namespace {

Var copyOf(const Var& var) { return makeVariable(*var); }

}  // namespace

Reversed reverse(const Block& body, const ReverseInputs& inputs) { return Reverser(inputs).run(body); }

Reversed Reverser::run(const Block& body) {
  Block adjoint = sweep(body, inputs_.workingCopies);
  return {std::move(adjoint), std::move(tapes_)};
}

Block Reverser::sweep(const Block& body, Names names) {
  Block out;
  std::vector<VarMap<Var>> overwritten(body.size());
  std::map<const Stmt*, Recording> recordings;
  for (const auto& [stmt, copies] : llvm::zip(body, overwritten)) {
    for (const Var& var : stateOf(writesOf(stmt))) {
      copies[var] = makeLocal("old_" + var->name, var->type, Standing::Temporary);
      out.push_back(
          {Declare{copies[var], substitute(refTo(var), names)}, stmt.origin, false, "needed after it is overwritten"});
    }
    if (stmt.as<Loop>())
      recordings[&stmt] = recordLoop(stmt, names, out);
    else
      appendForward(stmt, names, out);
  }

  for (const Stmt& stmt : body) {
    const auto* declare = stmt.as<Declare>();
    if (declare && declare->var->standing == Standing::Shorthand) namedLoads_[declare->var] = declare->value;
    if (!declare || !hasAdjoint(declare->var) || namedLoads_.contains(declare->var)) continue;
    const auto seed = inputs_.seeds.find(declare->var);
    out.push_back({Declare{adjointOf(refTo(declare->var), {})->var,
                           seed == inputs_.seeds.end() ? literal(0, declare->var->scalarType()) : seed->second},
                   stmt.origin});
  }

  for (std::size_t i = body.size(); i-- > 0;) {
    const Stmt& stmt = body[i];
    Names after;
    for (const auto& [var, copy] : overwritten[i]) {
      after[var] = substitute(refTo(var), names);
      if (var->isMemory())
        out.push_back({Assign{names.at(var), refTo(copy)}, stmt.origin});
      else
        names[var] = refTo(copy);
    }
    if (const auto* declare = stmt.as<Declare>()) after[declare->var] = substitute(refTo(declare->var), names);
    if (stmt.as<If>())
      reverseIf(stmt, names, out);
    else if (stmt.as<Loop>())
      reverseLoop(stmt, recordings.at(&stmt), names, after, out);
    else
      reverseStep(stmt, names, after, out);
  }
  return out;
}

void Reverser::appendForward(const Stmt& stmt, Names& names, Block& out) const {
  const auto isLeftOut = [&](const Var& var) { return var->isMemory() && !inputs_.workingCopies.contains(var); };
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
  if (const auto* assign = copy.as<Assign>(); assign && isLeftOut(assign->target->var)) return;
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

void Reverser::appendForward(const Block& block, Names names, Block& out) const {
  for (const Stmt& stmt : block) appendForward(stmt, names, out);
}

void Reverser::reverseIf(const Stmt& stmt, const Names& names, Block& out) {
  const If& branch = *stmt.as<If>();
  If reversed{conditionOf(branch, names), {}, {}, branch.isEarlyExit};
  for (const auto& [arm, into] : {std::pair(&branch.then, &reversed.then), {&branch.otherwise, &reversed.otherwise}}) {
    Names inside = names;
    for (const Var& var : stateOf(writesOf(*arm)))
      if (!var->isMemory())
        into->push_back({restart(var, substitute(refTo(var), names), "now", inside).node, stmt.origin});
    append(*into, sweep(*arm, std::move(inside)));
  }
  out.push_back({std::move(reversed), stmt.origin});
}

// A recomputed float may round differently, so whether a trip ended its loop is taken from the forward sweep.
Expr Reverser::conditionOf(const If& branch, const Names& names) const {
  const auto decision = branch.exitFlag ? exitDecisions_.find(branch.exitFlag) : exitDecisions_.end();
  if (decision == exitDecisions_.end()) return substitute(branch.condition, names);
  return branch.exitsWhen ? decision->second : unary(Op::Not, decision->second);
}

VarSet Reverser::stateOf(VarSet written) const {
  std::erase_if(written, [&](const Var& var) { return var->isMemory() && !inputs_.workingCopies.contains(var); });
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
    localAdjoints_[var] =
        makeVariable({.name = "d_" + var->name, .type = var->type, .standing = var->standing, .isAdjoint = true});
  const Expr whole = var->isLocal() ? refTo(localAdjoints_[var]) : inputs_.adjoints.at(var);
  std::vector<Expr> indices = whole->operands;
  for (const Expr& index : reference->operands) indices.push_back(substitute(index, names));
  return refTo(whole->var, std::move(indices));
}

}  // namespace adgen
