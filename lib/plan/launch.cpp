#include "plan/launch.h"

#include <algorithm>

#include "tree/collectives.h"
#include "tree/uses.h"

namespace adgen {
namespace {

constexpr std::int64_t kMostUnrolledTrips = 32, kMostUnrolledStatements = 1000;

std::optional<std::int64_t> shortTripsOf(const Loop& loop) {
  if (!loop.counter) return std::nullopt;
  const auto begin = constantOf(loop.counter->begin), end = constantOf(loop.counter->end),
             step = constantOf(loop.counter->step);
  if (!begin || !end || step.value_or(0) <= 0) return std::nullopt;
  const std::int64_t trips = (std::abs(*end - *begin) + (loop.counter->isInclusive() ? 1 : 0) + *step - 1) / *step;
  return trips <= kMostUnrolledTrips ? std::optional(trips) : std::nullopt;
}

// Returns the number of statements after unrolling.
std::int64_t unroll(Block& block) {
  std::int64_t size = 0;
  for (Stmt& stmt : block) {
    std::int64_t inner = 1;
    for (Block* nested : blocksOf(stmt)) inner += unroll(*nested);
    auto* loop = stmt.as<Loop>();
    const auto trips = loop && loop->unroll.empty() ? shortTripsOf(*loop) : std::nullopt;
    const auto isLocalArray = [](const Var& var) { return var->isLocal() && var->isArray(); };
    if (trips && *trips * inner <= kMostUnrolledStatements && std::ranges::any_of(mentionsOf(stmt), isLocalArray)) {
      loop->unroll = "unroll";
      inner *= *trips;
    }
    size += inner;
  }
  return size;
}

}  // namespace

void planWalk(AdjointKernel& adjoint, KernelParameters& parameters) {
  adjoint.walksGrid = adjoint.walksGrid || !adjoint.epilogue.empty();
  if (!adjoint.walksGrid) return;
  adjoint.grid = parameters.addWorkspace("grid", opaqueType("adgen::Grid"), "walk_grid", {});
  adjoint.block = std::make_shared<const Root>(Root{parameters.claim("block"), opaqueType("uint3")});
  Substitution walked;
  for (const auto& [which, root] : {std::pair(Builtin::GridDim, adjoint.grid), {Builtin::BlockIdx, adjoint.block}})
    for (unsigned axis = 0; axis < kAxes; ++axis) {
      Variable stand = *builtin(which, axis);
      stand.root = root;
      walked[builtin(which, axis)] = refTo(makeVariable(std::move(stand)));
    }
  substitute(adjoint.body, walked);
}

void refuseLauncherWork(const Kernel& function, const AdjointKernel& adjoint, const KernelParameters& parameters) {
  const auto locationOf = [&](const Stmt& stmt) {
    return stmt.origin ? stmt.origin->location : function.signature.kernelLocation;
  };
  const std::string otherwise = "put 'reverse' on the kernel that calls it";
  for (const KernelParameter& parameter : parameters.usedBy(adjoint, false))
    forEachStmt(adjoint.body, [&](const Stmt& stmt) {
      const auto isIt = [&](const Var& var) { return var->root == parameter.root; };
      if (parameter.value->is(ExprKind::Call) && !isCompound(stmt) && std::ranges::any_of(mentionsOf(stmt), isIt))
        refuse(locationOf(stmt),
               "the adjoint needs memory for " + quote(parameter.root->name) + ", which only a launcher can provide",
               otherwise + ", or work in a local or __shared__ array of the function's own");
    });
  if (holdsBarrier(adjoint.body) && !holdsBlockBarrier(function.body))
    refuse(function.signature.kernelLocation,
           "threads share memory in " + quote(function.signature.kernelName) +
               " without a __syncthreads, so its adjoint can't tell which threads call it",
           otherwise);
}

void requireSmallUnsigned(const AdjointKernel& usual, Assumptions& assumptions) {
  if (assumptions.empty()) return;
  VarSet read;
  for (const Expr& test : assumptions.tests) addReads(test, read);
  for (const KernelParameter& parameter : usual.parameters) addReads(parameter.value, read);
  for (const Var& var : read)
    if (var->storage == Storage::Parameter && sameType(var->type, unsignedType()))
      assumptions.tests.push_back(
          binary(Op::LessEqual, refTo(var), named(integerLiteral(INT32_MAX, var->type), "INT32_MAX")));
}

void unrollOverLocalArrays(Block& body) { unroll(body); }

void refuseUnrepeatableCalls(const Block& body) {
  forEachStmt(body, [](const Stmt& stmt) {
    if (const auto* invoke = stmt.as<Invoke>(); invoke && invoke->call->callee->unknown)
      throw Refusal(*invoke->call->callee->unknown);
  });
}

}  // namespace adgen
