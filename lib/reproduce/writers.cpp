#include "reproduce/writers.h"

#include <llvm/ADT/STLExtras.h>

#include "plan/shared_memory.h"
#include "tree/collectives.h"
#include "tree/host.h"
#include "tree/runtime_calls.h"

namespace adgen {
namespace {

// An element that several threads might store.
struct Doubt {
  Var derivative, primal;
  std::vector<Expr> indices;  // in global memory, a flat one
};
using FindDoubts = llvm::function_ref<std::vector<Doubt>(const Stmt&)>;

Doubt doubtAbout(const Expr& element, const Var& primal) {
  return {element->var, primal, element->var->isShared() ? element->operands : std::vector{flatIndexOf(element)}};
}

bool passesBarrier(const Stmt& stmt) {
  return (stmt.as<Barrier>() && !stmt.as<Barrier>()->lanes) || collectiveOf(stmt) == Collective::BlockVote;
}

class WriterMarker {
 public:
  WriterMarker(FindDoubts doubtsIn, Tables& tables) : doubtsIn_(doubtsIn), tables_(tables) {}

  void run(Block& body) {
    VarMap<Var> primals;
    forEachStmt(body, [&](const Stmt& stmt) {
      for (const Doubt& doubt : doubtsIn_(stmt)) primals[doubt.derivative] = doubt.primal;
    });
    if (primals.empty()) return;
    for (const auto& [derivative, primal] : primals) marks_[derivative] = tableFor(derivative, primal);

    Block marked = {{Declare{thread_->var, markOfThread()}}};
    if (anyStmt(body, passesBarrier)) {
      barriers_ = refTo(makeLocal("barriers_passed", unsignedType()));
      marked.push_back({Declare{barriers_->var, integerLiteral(0, unsignedType())}});
    }
    expandEach(body, [&](Stmt stmt, Block& out) { mark(std::move(stmt), out); });
    append(marked, std::move(body));
    body = std::move(marked);
  }

 private:
  Expr markOfThread() const {
    std::vector<Expr> position;
    for (const auto& [which, axes] : {std::pair(Builtin::BlockIdx, kAxes), {Builtin::GridDim, kAxes - 1}})
      for (unsigned axis = 0; axis < axes; ++axis) position.push_back(refTo(builtin(which, axis)));
    return call("adgen::mark_of", std::move(position), markType_);
  }

  Var tableFor(const Var& derivative, const Var& primal) {
    if (derivative->isShared()) return tables_.besideShared(derivative, "_marks", markType_);
    const std::uint64_t scalars = derivative->type->element->bytes / derivative->scalarType()->bytes;
    return tables_.inWorkspace(primal->name + "_marks", markType_, "writer_marks",
                               tables_.boundsFor(primal, scalars, "to see that one thread stores each element"));
  }

  void mark(Stmt stmt, Block& out) const {
    for (const auto& [derivative, primal, indices] : doubtsIn_(stmt)) {
      const Var& table = marks_.at(derivative);
      const std::vector<Expr> arguments = {unary(Op::Address, refTo(table, indices)), thread_, barriers_,
                                           textLiteral(primal->name)};
      out.push_back(
          {Invoke{call("adgen::expect_one_writer", arguments, intType(), true), {table}}, stmt.origin, stmt.cited});
    }
    const bool passes = passesBarrier(stmt);
    const OriginPtr origin = out.emplace_back(std::move(stmt)).origin;
    if (passes)
      out.push_back({Assign{barriers_, binary(Op::Add, barriers_, integerLiteral(1, unsignedType()))}, origin});
  }

  FindDoubts doubtsIn_;
  Tables& tables_;
  const TypePtr markType_ = itemType("adgen::WriterMark", 8);
  const Expr thread_ = refTo(makeLocal("own_mark", markType_));
  Expr barriers_ = integerLiteral(0, unsignedType());
  VarMap<Var> marks_;
};

Doubt doubtBehind(const Expr& take, const ArrayPlan& arrays) {
  const Expr& first = take->operands[0];
  if (runtime::calls(take, runtime::kTake))
    return doubtAbout(first->operands[0], arrays.byAdjoint.at(first->operands[0]->var).primal);
  const auto claimed =
      llvm::find_if(arrays.byAdjoint, [&](const auto& entry) { return entry.second.claims == first->var; });
  return {claimed->first, claimed->second.primal, {take->operands[1]}};
}

// A __device__ function's caller answers for the memory that it passes.
bool mayHaveTwoWriters(const Var& array, const Kernel& kernel, const Prover& prover) {
  if (kernel.signature.isDeviceFunction && !(array->isShared() && holdsBlockBarrier(kernel.body))) return false;
  const AccessList stores = only(prover.accesses().of(array), std::mem_fn(&Access::writes));
  if (!array->isShared()) return !stores.empty() && !prover.isOwned(stores);
  return !llvm::all_of(stores, [&](const Access* store) { return prover.isSoleWriter(*store); });
}

}  // namespace

void expectOneWriterInAdjoint(Block& body, const ArrayPlan& arrays, Tables& tables) {
  const auto doubtsIn = [&](const Stmt& stmt) {
    std::vector<Doubt> doubts;
    for (const Expr& expr : expressionsOf(stmt))
      forEachNode(expr, [&](const Expr& node) {
        if (runtime::takesAdjoint(node)) doubts.push_back(doubtBehind(node, arrays));
      });
    return doubts;
  };
  WriterMarker(doubtsIn, tables).run(body);
}

void expectOneWriterInTangent(const Kernel& kernel, Block& body, const Substitution& tangents, const Prover& prover,
                              Tables& tables) {
  VarMap<Var> primals;
  for (const auto& [primal, tangent] : tangents)
    if (primal->isMemory() && mayHaveTwoWriters(primal, kernel, prover)) primals[tangent->var] = primal;
  if (llvm::any_of(primals, [](const auto& entry) { return entry.first->isShared(); })) fenceSharedMemory(body);
  const auto doubtsIn = [&](const Stmt& stmt) -> std::vector<Doubt> {
    const Expr element = targetOf(stmt);
    if (!element || !primals.contains(element->var)) return {};
    return {doubtAbout(element, primals.at(element->var))};
  };
  WriterMarker(doubtsIn, tables).run(body);
}

}  // namespace adgen
