#include <llvm/ADT/STLExtras.h>

#include "fast/box.h"
#include "tree/uses.h"

namespace adgen {

Expr endOnDevice(Coordinate& coordinate, AdjointKernel& adjoint, KernelParameters& parameters) {
  const auto isHostOnly = [](const Expr& node) {
    return node->callee || (node->var && node->var->storage == Storage::Builtin);
  };
  if (anyNode(coordinate.end, isHostOnly))
    coordinate.end =
        parameters.addHostValue(adjoint, coordinate.var->name + "_end", cast(coordinate.end, offsetType()));
  // The launcher has seen that it fits.
  const TypePtr& type = coordinate.var->type;
  const auto narrowed = [&](const auto& self, const Expr& expr) -> Expr {
    if (expr->is(Op::Add) || expr->is(Op::Subtract) || expr->is(Op::Multiply))
      return binary(expr->op, self(self, expr->operands[0]), self(self, expr->operands[1]));
    return cast(expr, type);
  };
  return narrowed(narrowed, coordinate.end);
}

void spreadOver(std::vector<Coordinate> box, std::int64_t pack, AdjointKernel& adjoint, KernelParameters& parameters) {
  const OriginPtr origin = adjoint.body.empty() ? nullptr : adjoint.body.front().origin;
  Block body;
  Substitution locals;
  Expr isBeyond = boolLiteral(false);
  std::vector<Expr> counts;
  for (const auto& [axis, coordinate] : llvm::enumerate(box)) {
    const Var local = makeLocal(coordinate.var->name, coordinate.var->type);
    const auto number = [](std::int64_t value) { return integerLiteral(value, unsignedType()); };
    const Expr start =
        binary(Op::Multiply, refTo(builtin(Builtin::BlockIdx, axis)), refTo(builtin(Builtin::BlockDim, axis)));
    const Expr position = binary(Op::Add, start, refTo(builtin(Builtin::ThreadIdx, axis)));
    const Expr value =
        binary(Op::Add, binary(Op::Multiply, number(axis == 0 ? pack : 1), position), number(coordinate.first));
    body.push_back({Declare{local, cast(value, local->type)}, origin});
    locals[coordinate.var] = refTo(local);
    isBeyond =
        binary(Op::Or, isBeyond, binary(Op::GreaterEqual, refTo(local), endOnDevice(coordinate, adjoint, parameters)));
    counts.push_back(
        binary(Op::Subtract, cast(coordinate.end, offsetType()), integerLiteral(coordinate.first, offsetType())));
  }
  substitute(adjoint.body, locals);
  body.push_back({If{isBeyond, {}, std::move(adjoint.body), true}, origin});
  adjoint.body = std::move(body);
  adjoint.threads = call(pack == 1 ? "adgen::box" : "adgen::box<" + std::to_string(pack) + ">", std::move(counts),
                         opaqueType("adgen::Box"));
}

}  // namespace adgen
