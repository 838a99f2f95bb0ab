#include "reproduce/writers.h"

#include <llvm/ADT/STLExtras.h>

#include "tree/collectives.h"
#include "tree/host.h"
#include "tree/runtime_calls.h"

namespace adgen {
namespace {

class WriterMarker {
 public:
  WriterMarker(const ArrayPlan& arrays, Tables& tables) : arrays_(arrays), tables_(tables) {}

  void run(Block& body) {
    forEachNode(body, [&](const Expr& node) {
      if (runtime::takesAdjoint(node)) marks_[adjointOf(node)] = nullptr;
    });
    if (marks_.empty()) return;
    for (auto& [adjoint, table] : marks_) table = tableFor(adjoint);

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
  static bool passesBarrier(const Stmt& stmt) {
    return stmt.as<Barrier>() || collectiveOf(stmt) == Collective::BlockVote;
  }

  Expr markOfThread() const {
    std::vector<Expr> position;
    for (const auto& [which, axes] : {std::pair(Builtin::BlockIdx, kAxes), {Builtin::GridDim, kAxes - 1}})
      for (unsigned axis = 0; axis < axes; ++axis) position.push_back(refTo(builtin(which, axis)));
    return call("adgen::mark_of", std::move(position), markType_);
  }

  Var adjointOf(const Expr& take) const {
    const Expr& first = take->operands[0];
    if (first->is(Op::Address)) return first->operands[0]->var;
    return llvm::find_if(arrays_.byAdjoint, [&](const auto& entry) { return entry.second.claims == first->var; })
        ->first;
  }

  Var tableFor(const Var& adjoint) {
    if (adjoint->isShared()) return tables_.besideShared(adjoint, "_marks", markType_);
    const AdjointArray& array = arrays_.byAdjoint.at(adjoint);
    const std::uint64_t scalars = adjoint->type->element->bytes / adjoint->scalarType()->bytes;
    return tables_.inWorkspace(array.primal->name + "_marks", markType_, "writer_marks",
                               {tables_.lengthFor(array, scalars, "to see that one thread stores each element")});
  }

  Invoke expectationFor(const Expr& take) const {
    const Var adjoint = adjointOf(take), &table = marks_.at(adjoint);
    const Expr element = take->operands[0]->is(Op::Address) ? take->operands[0]->operands[0] : nullptr;
    const Expr own = adjoint->isShared() ? refTo(table, element->operands)
                                         : refTo(table, {element ? flatIndexOf(element) : take->operands[1]});
    const Expr name = textLiteral(arrays_.byAdjoint.at(adjoint).argument.name);
    return {call("adgen::expect_one_writer", {unary(Op::Address, own), thread_, barriers_, name}, intType(), true),
            {table}};
  }

  void mark(Stmt stmt, Block& out) const {
    for (const Expr& expr : expressionsOf(std::as_const(stmt)))
      forEachNode(expr, [&](const Expr& node) {
        if (runtime::takesAdjoint(node)) out.push_back({expectationFor(node), stmt.origin, stmt.cited});
      });
    const bool passes = passesBarrier(stmt);
    const OriginPtr origin = out.emplace_back(std::move(stmt)).origin;
    if (passes)
      out.push_back({Assign{barriers_, binary(Op::Add, barriers_, integerLiteral(1, unsignedType()))}, origin});
  }

  const ArrayPlan& arrays_;
  Tables& tables_;
  const TypePtr markType_ = itemType("adgen::WriterMark", 8);
  const Expr thread_ = refTo(makeLocal("own_mark", markType_));
  Expr barriers_ = integerLiteral(0, unsignedType());
  VarMap<Var> marks_;
};

}  // namespace

void expectOneWriter(Block& body, const ArrayPlan& arrays, Tables& tables) { WriterMarker(arrays, tables).run(body); }

}  // namespace adgen
