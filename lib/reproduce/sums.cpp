#include "reproduce/sums.h"

#include <llvm/ADT/STLExtras.h>

#include "tree/algebra.h"
#include "tree/runtime_calls.h"
#include "tree/uses.h"

namespace adgen {
namespace {

// The call, if the statement adds terms to the elements whose addresses are among its operands.
Expr addingCallOf(const Stmt& stmt) {
  const auto* invoke = stmt.as<Invoke>();
  return invoke && runtime::addsAtomically(invoke->call) ? invoke->call : nullptr;
}

Var adjointAt(const Expr& address) {
  const Var var = address->is(Op::Address) ? address->operands[0]->var : nullptr;
  return var && var->isAdjoint && var->isMemory() ? var : nullptr;
}

TypePtr sumOf(const TypePtr& scalar) {
  return itemType("adgen::Sum<" + scalar->name + ">", sameType(scalar, floatType()) ? 16 : 24);
}

Expr addressOf(const Expr& element) { return unary(Op::Address, element); }

class ExactAdder {
 public:
  ExactAdder(const ArrayPlan& arrays, Tables& tables) : arrays_(arrays), tables_(tables) {}

  bool run(AdjointKernel& adjoint) {
    VarSet contended;
    for (const Block* part : {&adjoint.body, &adjoint.epilogue})
      forEachStmt(*part, [&](const Stmt& stmt) {
        if (const Expr add = addingCallOf(stmt))
          forEachNode(add, [&](const Expr& node) {
            if (const Var var = adjointAt(node)) contended.insert(var);
          });
      });
    for (const Var& var : contended)
      sums_[var] = var->isShared() ? tables_.besideShared(var, "_sums", sumOf(var->scalarType())) : inWorkspace(var);
    for (Block* part : {&adjoint.body, &adjoint.epilogue})
      expandEach(*part, [&](Stmt stmt, Block& out) { redirect(std::move(stmt), out); });
    return !contended.empty();
  }

 private:
  bool isCallers(const Var& var) const { return var->root->name == arrays_.byAdjoint.at(var).argument.adjointName; }

  // The members of a struct share a table, unless their own accesses bound them differently.
  Var inWorkspace(const Var& var) {
    const AdjointArray& array = arrays_.byAdjoint.at(var);
    const TypePtr& scalar = var->scalarType();
    if (var->storedAs) throw std::logic_error("an atomic adds to a 16-bit adjoint");
    std::vector<Expr> arguments = tables_.boundsFor(array.primal, var->root->type->element->bytes / scalar->bytes,
                                                    "to add up its gradient reproducibly", &array.argument);
    for (const auto& [member, bounds] : bounds_)
      if (member->root == var->root && sameType(member->scalarType(), scalar) && equal(bounds, arguments))
        return sums_.at(member);
    bounds_[var] = arguments;
    if (isCallers(var)) arguments.insert(arguments.begin(), verbatim(var->root->name, var->root->type));
    const std::string request = (isCallers(var) ? "sums_for<" : "sums_for_previous<") + scalar->name +
                                (array.argument.role == Role::In ? ">" : ", /*kAreRead=*/true>");
    return tables_.inWorkspace(var->root->name + "_sums", sumOf(scalar), request, std::move(arguments), var->root);
  }

  // The launcher passes a piece of the workspace only if the kernel names it, so its table's index always does.
  Expr sumFor(const Expr& element) const {
    const Var &var = element->var, &table = sums_.at(var);
    if (var->isShared() || (isCallers(var) && var->path == "[]")) return refTo(table, element->operands);
    const Var start = makeVariable({.type = opaqueType("pointer"), .storage = Storage::Parameter, .root = var->root});
    return refTo(table, {call("adgen::position_in", {refTo(start), addressOf(element)}, offsetType())});
  }

  // An input's adjoint is only ever added to, so what one thread adds to it alone can stay as it is.
  bool needsTotal(const Var& var) const {
    return var && sums_.contains(var) && arrays_.byAdjoint.at(var).argument.role != Role::In;
  }

  static Expr withOwnValue(const Expr& element, const Expr& own, const Expr& total) {
    return element->var->isShared() ? total : binary(Op::Add, own, total);
  }

  Expr withTotals(const Expr& expr) const {
    if (runtime::calls(expr, runtime::kTake) && needsTotal(adjointAt(expr->operands[0]))) {
      const Expr& element = expr->operands[0]->operands[0];
      return withOwnValue(element, expr, call("adgen::take_total", {addressOf(sumFor(element))}, expr->type, true));
    }
    if (needsTotal(adjointAt(expr)) || (needsTotal(expr->var) && !expr->type->isFloat()))
      throw std::logic_error("a call reaches an adjoint that has sums");
    if (needsTotal(expr->var)) return withOwnValue(expr, expr, call("adgen::total_of", {sumFor(expr)}, expr->type));
    std::vector<Expr> operands;
    for (const Expr& operand : expr->operands) operands.push_back(withTotals(operand));
    return operands == expr->operands ? expr : withOperands(expr, std::move(operands));
  }

  Expr intoSums(const Expr& expr, std::vector<Var>& changed) const {
    // A term is {start, index, value}, and only a shared table can be indexed from its start.
    const Var array = expr->type->name == "adgen::Term" ? adjointAt(expr->operands[0]) : nullptr;
    if (array && !array->isShared() && !isZero(expr->operands[1]))
      return intoSums(
          withOperands(expr, {addressOf(refTo(array, {expr->operands[1]})), integerLiteral(0), expr->operands[2]}),
          changed);
    if (const Var var = adjointAt(expr)) {
      changed.push_back(sums_.at(var));
      return addressOf(sumFor(expr->operands[0]));
    }
    if (!anyNode(expr, [](const Expr& node) { return adjointAt(node) != nullptr; })) return withTotals(expr);
    std::vector<Expr> operands;
    for (const Expr& operand : expr->operands) operands.push_back(intoSums(operand, changed));
    return withOperands(expr, std::move(operands));
  }

  // The runtime's function that does the same for sums.
  static std::string nameForSums(const std::string& name) {
    if (name == runtime::kAddByWarp) return runtime::kAtomicAdd;
    if (name == runtime::kAddToShared) return "adgen::add_each<float, adgen::Sum<float>>";
    const auto [function, scalar] = llvm::StringRef(name).split('<');
    return scalar.empty() ? name : (function + "<" + scalar.drop_back() + ", adgen::Sum<" + scalar + ">").str();
  }

  Invoke addToSums(const Expr& add) const {
    std::vector<Var> changed;
    const Expr redirected = intoSums(add, changed);
    return {call(nameForSums(add->callee->name), redirected->operands, add->type, true), std::move(changed)};
  }

  void redirectStore(Stmt stmt, Block& out) const {
    const Expr element = targetOf(stmt), sum = sumFor(element), increment = incrementOf(*stmt.as<Assign>());
    const Expr term = withTotals(increment ? increment : stmt.as<Assign>()->value);
    const Invoke clear{call("adgen::clear_sum", {addressOf(sum)}, intType(), true), {sum->var}};
    if (!element->var->isShared()) {
      stmt.node = Assign{element, increment ? plus(element, term) : term};
      out.push_back(stmt);
      if (!increment) out.push_back({clear, stmt.origin});
      return;
    }
    Block steps;
    Expr value = term;
    if (!increment && mentions(term, sum->var)) {
      value = refTo(makeLocal(elementName(element), term->type));
      steps.push_back({Declare{value->var, term}, stmt.origin});
    }
    if (!increment) steps.push_back({clear, stmt.origin});
    if (increment || !isZero(value))
      steps.push_back(
          {Invoke{call(runtime::kAtomicAdd, {addressOf(sum), cast(value, element->type)}, intType(), true), {sum->var}},
           stmt.origin});
    steps.front().cited = stmt.cited;
    steps.front().note = stmt.note;
    append(out, std::move(steps));
  }

  void redirect(Stmt stmt, Block& out) const {
    if (stmt.as<Assign>() && needsTotal(targetOf(stmt)->var)) return redirectStore(std::move(stmt), out);
    if (const Expr add = addingCallOf(stmt)) {
      stmt.node = addToSums(add);
    } else if (Invoke* clearing = clearingOf(stmt)) {
      std::vector<Expr> arrays = clearing->call->operands;
      std::erase_if(arrays, [&](const Expr& array) { return sums_.contains(array->var); });
      std::erase_if(clearing->updates, [&](const Var& array) { return sums_.contains(array); });
      clearing->call = withOperands(clearing->call, std::move(arrays));
    } else {
      for (Expr* expr : expressionsOf(stmt)) *expr = withTotals(*expr);
    }
    out.push_back(std::move(stmt));
  }

  const ArrayPlan& arrays_;
  Tables& tables_;
  VarMap<Var> sums_;
  VarMap<std::vector<Expr>> bounds_;
};

}  // namespace

void addExactly(AdjointKernel& adjoint, const ArrayPlan& arrays, Tables& tables) {
  if (ExactAdder(arrays, tables).run(adjoint))
    adjoint.explain("Its atomics add to an adgen::Sum, whose total doesn't depend on their order.");
}

}  // namespace adgen
