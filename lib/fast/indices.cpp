#include "fast/indices.h"

#include <llvm/ADT/STLExtras.h>

#include <bit>

#include "analysis/accesses.h"
#include "tidy/tidy.h"
#include "tree/collectives.h"
#include "tree/uses.h"

namespace adgen {
namespace {

constexpr std::int64_t kWarpSize = 32;

Expr builtinAlong(Builtin which, unsigned axis) { return refTo(builtin(which, axis)); }
Expr unsignedLiteral(std::int64_t value) { return integerLiteral(value, unsignedType()); }

// A kernel that knows a thread only by its rank, as with cooperative groups, is nearly always given a 1-D block.
void flattenBlock(Kernel& kernel, Assumptions& assumptions) {
  const auto within = [](const Expr& outer, unsigned axis) {
    return binary(Op::Add, binary(Op::Multiply, outer, builtinAlong(Builtin::BlockDim, axis)),
                  builtinAlong(Builtin::ThreadIdx, axis));
  };
  const Expr rank = within(within(builtinAlong(Builtin::ThreadIdx, 2), 1), 0);
  Block body = kernel.body;
  rewrite(body, [&](const Expr& node) { return equal(node, rank) ? builtinAlong(Builtin::ThreadIdx, 0) : node; });
  const VarSet left = mentionsOf(body);
  if (!mentionsOf(kernel.body).contains(builtin(Builtin::ThreadIdx, 2)) ||
      left.contains(builtin(Builtin::ThreadIdx, 1)) || left.contains(builtin(Builtin::ThreadIdx, 2)))
    return;
  for (const unsigned axis : {1, 2}) {
    substitute(body, {{builtin(Builtin::BlockDim, axis), unsignedLiteral(1)}});
    assumptions.require(binary(Op::Equal, builtinAlong(Builtin::BlockDim, axis), unsignedLiteral(1)));
  }
  kernel.body = std::move(body);
}

// The size of the groups of lanes that a quotient, a remainder, a shift or a mask cuts a number into. Else 0.
std::int64_t groupSizeOf(const Expr& node) {
  const std::int64_t right = node->is(ExprKind::Binary) ? constantOf(node->operands[1]).value_or(0) : 0;
  if (!node->type->isInteger() || right < 1 || right > kWarpSize) return 0;
  const std::int64_t size = node->is(Op::Divide) || node->is(Op::Remainder) ? right
                            : node->is(Op::BitAnd)                          ? right + 1
                            : node->is(Op::ShiftRight)                      ? std::int64_t{1} << right
                                                                            : 0;
  return size > 1 && size <= kWarpSize && std::has_single_bit(static_cast<std::uint64_t>(size)) ? size : 0;
}

// Where lanes cooperate, a lane's place in its group becomes threadIdx.x % size, and the group's number is counted
// from threadIdx.x / size.
void spellGroupsAlike(Kernel& kernel, Assumptions& assumptions) {
  if (llvm::none_of(kernel.body, holdsCollective)) return;
  const Kernel before = kernel;
  const Accesses accesses(before, nullptr);
  const auto atom = [](Builtin which) { return Atoms::valueOf(Atoms::idOf(which, 0)); };
  const Polynomial inBlock = atom(Builtin::ThreadIdx);
  const Polynomial inGrid = atom(Builtin::BlockIdx) * atom(Builtin::BlockDim) + inBlock;
  rewrite(kernel.body, [&](const Expr& node) {
    const std::int64_t size = groupSizeOf(node);
    const std::optional<Polynomial> whole = size > 0 ? accesses.valueOf(node->operands[0]) : std::nullopt;
    if (whole != inBlock && whole != inGrid) return node;
    const Op op = node->is(Op::Divide) || node->is(Op::ShiftRight) ? Op::Divide : Op::Remainder;
    const Expr width = builtinAlong(Builtin::BlockDim, 0), divisor = unsignedLiteral(size);
    Expr part = binary(op, builtinAlong(Builtin::ThreadIdx, 0), divisor);
    if (whole == inGrid) {
      assumptions.require(binary(Op::Equal, binary(Op::Remainder, width, divisor), unsignedLiteral(0)));
      if (op == Op::Divide)
        part =
            binary(Op::Add, binary(Op::Multiply, builtinAlong(Builtin::BlockIdx, 0), binary(op, width, divisor)), part);
    }
    return cast(part, node->type);
  });
}

// An integer that is changed only beside its declaration, as in `rest /= width`, gets a variable for each value.
void nameEachValue(Block& block) {
  VarSet candidates;
  for (Stmt& stmt : block) {
    if (stmt.as<Declare>() && declaredBy(stmt)->type->isInteger()) candidates.insert(declaredBy(stmt));
    for (const Var& var : stmt.as<Assign>() ? VarSet{} : writesOf(stmt)) candidates.erase(var);
    for (Block* inner : blocksOf(stmt)) nameEachValue(*inner);
  }
  Substitution latest;
  for (Stmt& stmt : block) {
    const Var changed = stmt.as<Assign>() ? targetOf(stmt)->var : nullptr;
    substitute(stmt, latest);
    if (!changed || !candidates.contains(changed)) continue;
    latest[changed] = refTo(makeVariable(*changed));
    stmt.node = Declare{latest[changed]->var, Expr(stmt.as<Assign>()->value)};
  }
}

}  // namespace

Kernel withPlainIndices(Kernel kernel, Assumptions& assumptions) {
  flattenBlock(kernel, assumptions);
  nameEachValue(kernel.body);
  spellGroupsAlike(kernel, assumptions);
  tidy(kernel.body, {.stores = true});
  return kernel;
}

}  // namespace adgen
