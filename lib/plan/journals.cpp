#include "plan/journals.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/roles.h"
#include "tree/uses.h"

namespace adgen {
namespace {

bool isWhole(const Expr& expr, const Var& array) { return isVariable(expr) && expr->var == array; }

// The most stores that one thread can make, if the launcher can tell.
std::optional<Polynomial> mostStores(const AccessList& stores, const Accesses& accesses) {
  Polynomial total;
  for (const Access* store : stores) {
    Polynomial count = 1;
    for (const Stmt* loop : store->loops()) {
      const std::optional<Polynomial>& trips = accesses.factsOf(*loop).mostTrips;
      if (!trips) return std::nullopt;
      count = count * accesses.atoms().greatest(*trips, 0);
    }
    total = total + count;
  }
  return total;
}

// The locals and tapes that held a whole working copy hold a mark instead.
void retypeMarks(Block& body, VarMap<const Stmt*>& tapes) {
  Substitution marks;
  for (const Var& var : mentionsOf(body)) {
    Variable mark = *var;
    if (var->isLocal() && var->type->isPointer())
      mark.type = offsetType();
    else if (var->storage == Storage::Tape && var->type->element->isPointer())
      mark.type = pointerTo(offsetType());
    else
      continue;
    marks[var] = refTo(makeVariable(std::move(mark)));
    if (tapes.contains(var)) tapes[marks[var]->var] = tapes.at(var);
  }
  substitute(body, marks);
  forEachStmtIn(body, [&](Stmt& stmt) {
    if (auto* declare = stmt.as<Declare>(); declare && marks.contains(declare->var))
      declare->var = marks.at(declare->var)->var;
  });
}

class Journal {
 public:
  Journal(const Var& primal, Var copy, const Prover& prover)
      : copy_(std::move(copy)),
        stores_(only(prover.accesses().of(primal), [](const Access& access) { return access.writes(); })),
        // A statement that stores no element twice can keep its entry at the element's own position.
        isByElement_(!copy_->type->element->isArray() &&
                     llvm::none_of(stores_, [&](const Access* store) { return prover.mayFollow(*store, *store); })),
        journal_(refTo(
            makeLocal(primal->name + "_journal", opaqueType("adgen::Journal<" + copy_->scalarType()->name + ">")))) {}

  void keep(AdjointKernel& adjoint, const Argument& argument, const Accesses& accesses, KernelParameters& parameters) {
    const OriginPtr& origin = stores_.front()->stmt->origin;
    expandEach(adjoint.body, [&](Stmt stmt, Block& out) { rewriteStmt(std::move(stmt), out); });
    const std::string entry = "adgen::JournalEntry<" + copy_->scalarType()->name + ">";
    const std::optional<Polynomial> most = mostStores(stores_, accesses);
    if (!isByElement_ && !most)
      refuse(origin->location,
             "a loop whose length only the device knows overwrites elements of " + quote(argument.name) +
                 " again and again, and the adjoint needs their old values",
             "work on a local array and store it at the end, or bound the loop by a parameter");
    const Expr count = isByElement_
                           ? scaledSize(requireSize(argument, origin->location, "to undo stores to it"), sites_)
                           : accesses.atoms().hostExpr(*most);
    const RootPtr entries = parameters.addWorkspace(copy_->name + "_undo", pointerTo(opaqueType(entry)),
                                                    (isByElement_ ? "room_for<" : "tape<") + entry + ">", {count});
    adjoint.walksGrid = adjoint.walksGrid || !isByElement_;
    const Expr start = call(
        "adgen::open_journal",
        {refTo(makeExternal(entries, Storage::Parameter)), integerLiteral(isByElement_ ? sites_ : 0)}, journal_->type);
    adjoint.body.insert(adjoint.body.begin(), {Declare{journal_->var, start}, origin});
  }

 private:
  void rewriteStmt(Stmt stmt, Block& out) {
    const auto invoke = [&](const std::string& function, std::vector<Expr> arguments) {
      arguments.insert(arguments.begin(), journal_);
      return Invoke{call("adgen::" + function, std::move(arguments), intType(), true), {journal_->var, copy_}};
    };
    const Expr target = targetOf(stmt);
    if (target && isWhole(target, copy_)) {
      stmt.node = invoke("undo_stores", {valueOf(stmt)});
    } else if (target && target->var == copy_) {
      std::vector<Expr> arguments = {unary(Op::Address, target)};
      if (isByElement_) arguments.insert(arguments.end(), {target->operands[0], integerLiteral(sites_++)});
      out.push_back({invoke("log_store", std::move(arguments)), stmt.origin, false, "the adjoint needs the old value"});
    } else if (valueOf(stmt) && isWhole(valueOf(stmt), copy_)) {
      *expressionsOf(stmt).front() = call("adgen::mark", {journal_}, offsetType(), true);
    }
    out.push_back(std::move(stmt));
  }

  Var copy_;
  AccessList stores_;
  bool isByElement_;
  Expr journal_;
  std::int64_t sites_ = 0;
};

}  // namespace

void keepJournals(AdjointKernel& adjoint, const Kernel& kernel, const ArrayPlan& arrays, const Prover& prover,
                  VarMap<const Stmt*>& tapes, KernelParameters& parameters) {
  retypeMarks(adjoint.body, tapes);
  for (const auto& [primal, copy] : arrays.workingCopies) {
    bool isRestored = false;
    const Var& array = copy->var;
    forEachStmt(adjoint.body, [&](const Stmt& stmt) {
      isRestored = isRestored || (targetOf(stmt) && isWhole(targetOf(stmt), array));
    });
    if (isRestored)
      Journal(primal, array, prover).keep(adjoint, *argumentOf(kernel, primal), prover.accesses(), parameters);
  }
}

}  // namespace adgen
