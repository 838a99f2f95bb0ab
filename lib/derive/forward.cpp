#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "derive/linearizer.h"
#include "derive/partials.h"
#include "tree/algebra.h"
#include "tree/collectives.h"
#include "tree/supplied.h"
#include "tree/uses.h"

namespace adgen {

Linearized forward(const Block& body, const ForwardInputs& inputs) { return Linearizer(inputs).run(body); }

Linearized Linearizer::run(const Block& body) {
  findUnbounded(body);
  Block out;
  appendBlock(body, out);
  rewrite(out, [](const Expr& node) { return node->is(Meaning::Link) ? node->operands[0] : node; });
  return {std::move(out), std::move(localTangents_)};
}

void Linearizer::appendBlock(const Block& block, Block& out) {
  for (const Stmt& stmt : block) {
    const auto tangent = [&](const Expr& expr) { return tangentOf(stmt, expr); };
    if (inputs_.translate && inputs_.translate(stmt, tangent, out)) continue;
    if (isSuppliedAdjoint(stmt)) {
      appendSupplied(stmt, out);
    } else if (const auto* branch = stmt.as<If>()) {
      If copy{branch->condition, {}, {}, branch->isEarlyExit};
      appendBlock(branch->then, copy.then);
      appendBlock(branch->otherwise, copy.otherwise);
      out.push_back({std::move(copy), stmt.origin});
    } else if (const auto* loop = stmt.as<Loop>()) {
      Loop copy{loop->counter, loop->condition, {}, loop->unroll};
      appendBlock(loop->body, copy.body);
      out.push_back({std::move(copy), stmt.origin});
    } else if (stmt.as<Declare>()) {
      appendDeclaration(stmt, out);
    } else if (stmt.as<Assign>()) {
      appendAssignment(stmt, out);
    } else if (stmt.as<Invoke>()) {
      appendInvocation(stmt, out);
    } else {
      out.push_back(stmt);
    }
  }
}

void Linearizer::appendDeclaration(const Stmt& stmt, Block& out) {
  const auto& [var, value] = *stmt.as<Declare>();
  out.push_back(stmt);
  if (!hasTangent(var)) return;
  const Expr tangent =
      inputs_.activity.isActive(stmt) ? tangentOf(stmt, value, refTo(var)) : literal(0, var->scalarType());
  out.push_back({Declare{tangentAt(refTo(var))->var, tangent}, stmt.origin});
}

void Linearizer::appendAssignment(const Stmt& stmt, Block& out) {
  const auto& [target, value, atomic] = *stmt.as<Assign>();
  if (!hasTangent(target->var) || !inputs_.activity.isUseful(stmt)) return out.push_back(stmt);
  const Expr own = tangentAt(target);
  // The tangent may need the old value, and otherwise has a use for the new one.
  const bool followsValue = isVariable(target) && !mentions(value, target->var);
  Stmt update{Assign{own, nullptr, atomic}, stmt.origin};
  if (!atomic) {
    update.as<Assign>()->value = tangentOf(stmt, value, followsValue ? target : nullptr);
  } else if (const Expr term = tangentOf(stmt, value->operands[1]); !isZero(term)) {
    update.as<Assign>()->value = withOperands(value, {own, term});
  } else {
    return out.push_back(stmt);
  }
  if (const auto test = inputs_.isPassed.find(target->var); test != inputs_.isPassed.end())
    update = {If{test->second, {update}, {}}, stmt.origin};
  out.insert(out.end(), {followsValue ? stmt : update, followsValue ? update : stmt});
}

void Linearizer::appendInvocation(const Stmt& stmt, Block& out) {
  const auto& [made, updates] = *stmt.as<Invoke>();
  if (made->is(Meaning::TakeSeeds)) {
    out.push_back({Assign{probe_.seed, probe_.value}, stmt.origin});
  } else if (made->is(Meaning::Pull)) {
    const Expr term = timesUnlessZero(made->operands[1], tangentOf(stmt, made->operands[0]));
    out.push_back({Assign{probe_.sum, plus(probe_.sum, cast(term, probe_.sum->type))}, stmt.origin});
  } else if (!made->is(Meaning::Tie)) {
    out.push_back(stmt);
    // No derivative passes through the call, so what it sets is a constant.
    for (const Var& var : updates)
      if (hasTangent(var) && !var->isArray())
        out.push_back({Assign{tangentAt(refTo(var)), literal(0, var->type)}, stmt.origin});
  }
}

// A supplied adjoint gives a row of the Jacobian for a seed of one. The row times the inputs' tangents is the tangent
// of that output.
void Linearizer::appendSupplied(const Stmt& branch, Block& out) {
  std::vector<Var> pairs;
  forEachStmt(branch, [&](const Stmt& stmt) {
    if (stmt.as<Invoke>() && stmt.as<Invoke>()->call->is(Meaning::TakeSeeds)) pairs = stmt.as<Invoke>()->updates;
  });
  for (std::size_t i = 0; i < pairs.size(); i += 2) {
    if (hasTangent(pairs[i + 1])) append(out, probeSupplied(branch, tangentAt(refTo(pairs[i + 1])), pairs[i]));
  }
}

Block Linearizer::probeSupplied(const Stmt& branch, const Expr& link, const Var& seeds) {
  Block body;
  if (link->type->isArray()) {
    const Var output = makeLocal("output", intType());
    std::vector<Expr> indices = link->operands;
    indices.push_back(refTo(output));
    const Counter counter = upTo(output, integerLiteral(static_cast<std::int64_t>(link->type->length)));
    return {{Loop{counter, nullptr, probeSupplied(branch, refTo(link->var, indices), seeds)}, branch.origin}};
  }
  const Expr seed = refTo(seeds, link->operands);
  if (holdsCollective(branch)) return probeEachThread(branch, link, seed);
  const llvm::SaveAndRestore probe(probe_, Probe{seed, literal(1, seed->type), link});
  appendBlock(branch.as<If>()->then, body);
  return cloned(body);
}

// Where threads cooperate, one thread's row is spread over the block. So each takes its turn, and all sum for it.
Block Linearizer::probeEachThread(const Stmt& branch, const Expr& link, const Expr& seed) {
  const Expr turn = refTo(makeLocal("turn", unsignedType())), zero = literal(0, link->type);
  const Expr isOwn = binary(Op::Equal, turn, call("adgen::thread_rank", {}, unsignedType()));
  const Expr share = refTo(makeAdjoint("share", link->type, Standing::Named));
  const Expr total = refTo(makeShared("d_total", arrayOf(link->type, 1), /*isAdjoint=*/true), {integerLiteral(0)});
  Block body;
  const auto emit = [&](decltype(Stmt::node) node) { body.push_back({std::move(node), branch.origin}); };
  emit(Declare{share->var, zero});
  emit(If{isOwn, {{Assign{total, zero}, branch.origin}}, {}});
  emit(Barrier{});
  const llvm::SaveAndRestore probe(probe_, Probe{seed, cast(isOwn, seed->type), share});
  appendBlock(branch.as<If>()->then, body);
  emit(Assign{total, atomicOutcome(Op::Add, total, share), true});
  emit(Barrier{});
  emit(If{isOwn, {{Assign{link, total}, branch.origin}}, {}});
  emit(Barrier{});
  return {{Loop{upTo(turn->var, call("adgen::block_threads", {}, unsignedType())), nullptr, cloned(body)},
           branch.origin, false, "The supplied adjoint runs once for each thread's output."}};
}

bool Linearizer::hasTangent(const Var& var) const {
  return var->isLocal() ? var->scalarType()->isFloat() && inputs_.activity.hasAdjoint(var)
                        : inputs_.tangents.contains(var);
}

Expr Linearizer::tangentAt(const Expr& reference) {
  const Var& var = reference->var;
  if (!var->isLocal()) return refTo(inputs_.tangents.at(var)->var, reference->operands);
  Var& tangent = localTangents_[var];
  if (!tangent) tangent = makeAdjoint(var->name, var->type, var->standing);
  return refTo(tangent, reference->operands);
}

}  // namespace adgen
