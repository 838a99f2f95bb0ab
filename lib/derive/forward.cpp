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
    out.push_back({Assign{probedSeed_, literal(1, probedSeed_->type)}, stmt.origin});
  } else if (made->is(Meaning::Pull)) {
    const Expr term = timesUnlessZero(made->operands[1], tangentOf(stmt, made->operands[0]));
    out.push_back({Assign{probedLink_, plus(probedLink_, cast(term, probedLink_->type))}, stmt.origin});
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
    if (!hasTangent(pairs[i + 1])) continue;
    if (holdsCollective(branch))
      refuse(branch.origin->location, "forward mode can't use this call's supplied adjoint, in which threads cooperate",
             "leave the 'adjoint' line out with #ifdef, so that adgen differentiates the function's body");
    append(out, probeSupplied(branch, tangentAt(refTo(pairs[i + 1])), pairs[i]));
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
  const llvm::SaveAndRestore output(probedLink_, link), seed(probedSeed_, refTo(seeds, link->operands));
  appendBlock(branch.as<If>()->then, body);
  return cloned(body);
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
