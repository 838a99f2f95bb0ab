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

bool isInexact(const Expr& expr, const VarSet& inexact) {
  return mentionsAny(expr, inexact) || anyNode(expr, [](const Expr& node) { return node->type->isFloat(); });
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
bool comparesWithRecomputed(const Block& body, const VarSet& loads) {
  const VarSet loaded = dependentsOf(loads, body, [](const Expr&) { return false; });
  bool compares = false;
  forEachNode(body, [&](const Expr& node) {
    if (!isComparison(node->op) || !node->operands[0]->type->isFloat() || equal(node->operands[0], node->operands[1]))
      return;
    const auto isConstant = [](const Expr& side) { return readsOf(side).empty(); };
    compares = compares || (mentionsAny(node, loaded) && llvm::none_of(node->operands, isConstant));
  });
  return compares;
}

// The long loops and costly arrays that remain if `outputs` are read. None: they mustn't be.
std::optional<std::int64_t> loopsLeft(Block body, const VarSet& outputs, const VarSet& costly) {
  VarSet loads;
  readBack(body, outputs, loads);
  tidy(body, {});
  if (comparesWithRecomputed(body, loads)) return std::nullopt;
  std::int64_t loops = llvm::count_if(mentionsOf(body), [&](const Var& var) { return costly.contains(var); });
  forEachStmt(body, [&](const Stmt& stmt) { loops += isLongLoop(stmt) ? 1 : 0; });
  return loops;
}

}  // namespace

VarSet readableOutputs(const Kernel& kernel, const Accesses& table) {
  VarSet outputs;
  for (const auto& [array, accesses] : table.byArray()) {
    const Argument* argument = array->isMemory() && !array->isShared() ? argumentOf(kernel, array) : nullptr;
    if (!argument || !argument->saved || array->storedAs) continue;
    const VarSet inexact = inexactIn(kernel.body);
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
  const std::optional<std::int64_t> fewest = loopsLeft(adjoint.body, outputs, costly);
  if (!fewest || fewest >= loopsLeft(adjoint.body, {}, costly)) return;
  VarSet needed = outputs, loads;
  for (const Var& output : outputs) {
    needed.erase(output);
    if (loopsLeft(adjoint.body, needed, costly) != fewest) needed.insert(output);
  }
  // This comes last, since the proofs add tests to the launcher.
  if (!llvm::all_of(needed, [&](const Var& output) { return prover.isStoredOnce(prover.accesses().of(output)); }))
    return;
  readBack(adjoint.body, needed, loads);
  adjoint.explain("It reads saved outputs, in place of a sum or loop that led to them.");
}

}  // namespace adgen
