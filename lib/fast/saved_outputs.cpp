#include "fast/saved_outputs.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/costs.h"
#include "analysis/roles.h"
#include "fast/dependents.h"
#include "tidy/tidy.h"
#include "tree/collectives.h"
#include "tree/uses.h"

namespace adgen {
namespace {

constexpr std::int64_t kUnsafe = INT64_MAX;

bool usesFloats(const Expr& node) {
  bool uses = node->type->isFloat();
  if (node->callee && node->callee->body)
    forEachNode(node->callee->body->body, [&](const Expr& inner) { uses = uses || usesFloats(inner); });
  return uses;
}

bool isInexact(const Expr& expr, const VarSet& inexact) {
  return mentionsAny(expr, inexact) || anyNode(expr, usesFloats);
}

bool isInexact(const Stmt& stmt, const VarSet& inexact) {
  return llvm::any_of(expressionsOf(stmt), [&](const Expr& expr) { return isInexact(expr, inexact); });
}

// The variables that a float decides. The adjoint's may round differently from the forward kernel's.
VarSet inexactIn(const Block& body) {
  VarSet inexact;
  for (bool grows = true; grows;) {
    const std::size_t before = inexact.size();
    forEachStmt(body, [&](const Stmt& stmt) {
      if (isInexact(stmt, inexact)) inexact.merge(changedBy(stmt));
    });
    grows = inexact.size() > before;
  }
  return inexact;
}

// Loads each marked store's element as soon as its value exists, and uses that for as long as the value stands.
void readBack(Block& block, const VarSet& outputs, VarSet& loads) {
  for (std::size_t mark = 0; mark < block.size(); ++mark) {
    for (Block* inner : blocksOf(block[mark])) readBack(*inner, outputs, loads);
    const auto* declare = block[mark].as<Declare>();
    if (!declare || !declare->value || !declare->value->is(Meaning::Stored)) continue;
    const Expr value = declare->value->operands[0], element = declare->value->operands[1];
    if (!outputs.contains(element->var) || llvm::none_of(readsOf(value), std::mem_fn(&Variable::isLocal))) continue;

    const auto changes = [&](std::size_t place, const Expr& expr) {
      return mentionsAny(expr, changedBy(block[place])) || (holdsBarrier(block[place]) && loadsFromMemory(expr));
    };
    std::size_t first = mark;
    while (first > 0 && !changes(first - 1, value) && !changes(first - 1, element)) --first;
    const Var load = *loads.insert(makeLocal(elementName(element), value->type)).first;
    const Stmt read{Declare{load, element}, block[mark].origin, false, "saved by the forward kernel"};
    for (std::size_t place = first; place < block.size() && !changes(place, value); ++place) {
      Block one = {std::move(block[place])};
      rewrite(one, [&](const Expr& node) { return equal(node, value) ? refTo(load) : node; });
      block[place] = std::move(one.front());
    }
    block.insert(block.begin() + static_cast<std::ptrdiff_t>(first), read);
    ++mark;
  }
}

// A loaded float may differ in its last bits from a recomputed one that the kernel expects it to equal.
bool comparesWithRecomputed(const Block& body, VarSet loads, const VarSet& outputs) {
  const auto never = [](const Expr&) { return false; };
  std::erase_if(loads, [](const Var& load) { return !load->type->isFloat(); });
  const VarSet loaded = dependentsOf(loads, body, never);
  VarSet others = mentionsOf(body);
  std::erase_if(others, [&](const Var& var) {
    return !var->scalarType()->isFloat() || var->isAdjoint || loaded.contains(var) || outputs.contains(var);
  });
  const VarSet recomputed = dependentsOf(others, body, never);
  const auto compares = [&](const Expr& node) {
    if (!mentionsAny(node, loaded)) return false;
    const bool isHelper = node->callee && node->callee->partials.empty();
    if (!isComparison(node->op)) return isHelper && mentionsAny(node, recomputed);
    const Expr &left = node->operands[0], &right = node->operands[1];
    if (equal(left, right) || (left->var && left->var->isAdjoint && isZero(right))) return false;  // adgen's own guards
    return mentionsAny(node, recomputed) || (!readsOf(left).empty() && !readsOf(right).empty());
  };
  return anyStmt(body, [&](const Stmt& stmt) {
    const auto* assign = stmt.as<Assign>();
    const bool losesTrack = assign && assign->target->var->isMemory() && !assign->target->var->isAdjoint &&
                            mentionsAny(assign->value, loaded);
    return losesTrack || llvm::any_of(expressionsOf(stmt), [&](const Expr& expr) { return anyNode(expr, compares); });
  });
}

// The long loops and costly arrays that remain if `outputs` are read, or kUnsafe.
std::int64_t priceOfReading(Block body, const VarSet& outputs, const VarSet& costly) {
  VarSet loads;
  readBack(body, outputs, loads);
  tidy(body, {});
  if (comparesWithRecomputed(body, loads, outputs)) return kUnsafe;
  std::int64_t loops = llvm::count_if(mentionsOf(body), [&](const Var& var) { return costly.contains(var); });
  forEachStmt(body, [&](const Stmt& stmt) { loops += isLongLoop(stmt) ? 1 : 0; });
  return loops;
}

}  // namespace

VarSet readableOutputs(const Kernel& kernel, const Accesses& table) {
  const VarSet inexact = inexactIn(kernel.body);
  VarSet outputs;
  for (const auto& [array, accesses] : table.byArray()) {
    const Argument* argument = array->isMemory() && !array->isShared() ? argumentOf(kernel, array) : nullptr;
    if (!argument || !argument->saved || array->storedAs) continue;
    const auto isCertain = [&](const Access* access) {
      return access->kind == Access::Kind::Store &&
             llvm::none_of(access->ref->operands, [&](const Expr& index) { return isInexact(index, inexact); }) &&
             llvm::none_of(access->around,
                           [&](const Nesting& in) { return in.owner && isInexact(*in.owner, inexact); });
    };
    if (llvm::all_of(accesses, isCertain)) outputs.insert(array);
  }
  return outputs;
}

void readSavedOutputs(AdjointKernel& adjoint, const VarSet& outputs, const VarSet& costly, const Prover& prover) {
  if (outputs.empty()) return;
  const std::int64_t lowest = priceOfReading(adjoint.body, outputs, costly);
  if (lowest >= priceOfReading(adjoint.body, {}, costly)) return;
  VarSet needed = outputs, loads;
  for (const Var& output : outputs) {
    needed.erase(output);
    if (priceOfReading(adjoint.body, needed, costly) != lowest) needed.insert(output);
  }
  // This comes last, since the proofs add tests to the launcher.
  if (!llvm::all_of(needed, [&](const Var& output) { return prover.isStoredOnce(prover.accesses().of(output)); }))
    return;
  readBack(adjoint.body, needed, loads);
  adjoint.explain("It reads saved outputs, in place of a sum or loop that led to them.");
}

}  // namespace adgen
