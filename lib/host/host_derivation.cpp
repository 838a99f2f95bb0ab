#include "host/host_derivation.h"

#include <llvm/ADT/STLExtras.h>

#include "derive/forward.h"
#include "host/lowering.h"
#include "host/roles.h"
#include "plan/decisions.h"
#include "plan/refusals.h"
#include "reproduce/refusals.h"
#include "tidy/tidy.h"
#include "tree/lists.h"
#include "tree/uses.h"
#include "tree/verify.h"

namespace adgen {
namespace {

Expr assembled(const TypePtr& type, const std::vector<std::pair<Operation::Leaf, Expr>>& leaves) {
  std::vector<Expr> members;
  for (const auto& [leaf, value] : leaves) {
    Expr own = leaf.type->isNarrow()   ? call(narrowerOf(leaf.type), {value}, leaf.type)
               : leaf.type->isScalar() ? cast(value, leaf.type)
                                       : value;
    if (!type->isStruct()) return own;
    members.push_back(spelledAs({"adgen::member<" + spell(leaf.type) + ">(" + std::to_string(leaf.offset) + ", ", ")"},
                                {own}, leaf.type));
  }
  return call("adgen::assemble<" + spell(type) + ">", std::move(members), type);
}

class HostDerivation {
 public:
  HostDerivation(const Kernel& function, const Flows& flows, Steps& steps)
      : function_(function),
        signature_(function.signature),
        flows_(flows),
        steps_(steps),
        activity_(function.body, hostQuestionFor(function)) {
    activity_.refuseUnknownDerivatives(function.body);
    for (const Var& var : mentionsOf(function.body)) planTangent(var);
  }

  const Activity& activity() const { return activity_; }

  Block run(HelperAdjoints& helpers) {
    return forward(function_.body, {.activity = activity_,
                                    .helpers = helpers,
                                    .tangents = tangents_,
                                    .translate = [this](const Stmt& stmt, TangentOf tangentOf,
                                                        Block& out) { return translate(stmt, tangentOf, out); }})
        .body;
  }

 private:
  bool isOutput(const Var& var) const {
    const Argument* argument = argumentOf(function_, var);
    return argument && argument->isOutput();
  }

  void planTangent(const Var& var) {
    const Argument* argument = argumentOf(function_, var);
    if (var->isLocal() || !var->scalarType()->isFloat() || !(activity_.hasAdjoint(var) || isOutput(var))) return;
    Variable tangent = *var;
    tangent.isAdjoint = true;
    if (!var->isMemory()) {
      if (var->storedAs)
        refuse(signature_.location,
               quote(argument->name) + " is a 16-bit value, which host code can't have a derivative of",
               "pass it as a float");
      tangent.path = (var->root->name + var->path).substr(argument->name.size());
      tangent.root = std::make_shared<const Root>(Root{argument->adjointName, argument->type});
    }
    tangents_[var] = refTo(makeVariable(std::move(tangent)));
  }

  bool translate(const Stmt& stmt, TangentOf tangentOf, Block& out) {
    const auto* invoke = stmt.as<Invoke>();
    if (const Expr target = targetOf(stmt); target && target->var->isMemory()) refuseIfLost(stmt, target->var);
    if (!invoke || (!flows_.contains(invoke->call->callee.get()) && !operationOf(stmt))) return false;
    if (!operationOf(stmt)) return pending_.push_back(&stmt), true;
    const Operation& operation = *operationOf(stmt);
    const CallActivity active = activityOf(operation, std::exchange(pending_, {}));
    Stmt copy = stmt;
    auto& [made, updates] = *copy.as<Invoke>();
    for (const Var& var : invoke->updates)
      if (tangents_.contains(var)) updates.push_back(tangents_.at(var)->var);
    if (operation.callee)
      made = callOf(steps_.stepFor(made->callee->operation, active), operation, made->operands, tangentOf);
    if (operation.callee) copy.cited = true;
    if (!operation.callee && !active.outputs.empty())
      out.push_back({Invoke{transferOf(operation, made->operands, active), updates}, stmt.origin});
    out.push_back(std::move(copy));
    return true;
  }

  void refuseIfLost(const Stmt& stmt, const Var& var) const {
    const Argument* argument = argumentOf(function_, var);
    if (!argument || argument->role != Role::Constant || !activity_.isActive(stmt)) return;
    const std::string name = quote(argument->name);
    if (!argument->isVariable)
      refuse(stmt.origin->location,
             "an active value is stored in " + name + " and read back, but " + name +
                 " has no role, so its derivative would be lost",
             "add scratch(" + argument->name + ") or inout(" + argument->name + ")");
  }

  CallActivity activityOf(const Operation& operation, const std::vector<const Stmt*>& flows) const {
    CallActivity active;
    std::set<std::string> varied, read;
    for (const Stmt* stmt : flows) {
      const auto& [made, updates] = *stmt->as<Invoke>();
      const auto& [output, sources] = flows_.at(made->callee.get());
      if (!output) continue;
      if (activity_.isVaried(*stmt, made)) varied.insert(output->name);
      // A tangent that the caller reads must be stored even where it is zero.
      const bool isOwed =
          signature_.mode == Mode::Forward && llvm::any_of(updates, [&](const Var& var) { return isOutput(var); });
      const bool isLive = activity_.isActive(*stmt) || isOwed;
      if (isLive && output->regions.size() == 1) refuseIfLost(*stmt, updates.front());
      if (isLive) active.outputs.insert(output->name);
      for (const auto [source, operand] : llvm::zip_equal(sources, made->operands)) {
        if (isLive && !source.empty()) read.insert(source);
        if (isLive && activity_.isVaried(*stmt, operand))
          source.empty() ? active.replaced.insert(output->name) : active.inputs.insert(source);
      }
    }
    // What the kernel stores and reads back needs a derivative even if nothing later does.
    for (const Operation::Array& array : operation.arrays) {
      if (array.isWritten && varied.contains(array.name) && read.contains(array.name))
        active.outputs.insert(array.name);
      if (active.inputs.contains(array.isWritten || operation.callee ? array.name : "from") ||
          (array.isWritten && active.outputs.contains(array.name)))
        requireSizes(function_, array.regions, operation.location);
    }
    return active;
  }

  Expr transferOf(const Operation& operation, const std::vector<Expr>& operands, const CallActivity& active) const {
    const Expr reals = realsIn(operation.arrays.front().element);
    if (active.inputs.empty())
      return runCall(signature_, "clear_derivative", {operands[0], operands[2], reals}, intType(),
                     {.hasEffects = true});
    std::vector<Expr> passed = {operands[0], operands[1], operands[2], reals};
    if (!active.replaced.empty() && signature_.mode == Mode::Reverse)
      passed.push_back(verbatim("adgen::kReplaced", intType()));
    return runCall(signature_, "copy_derivative", std::move(passed), intType(), {.hasEffects = true});
  }

  Expr derivativeOfValue(const TypePtr& type, std::vector<std::pair<Operation::Leaf, Expr>> leaves,
                         TangentOf tangentOf) const {
    std::erase_if(leaves,
                  [](const auto& entry) { return !entry.first.type->isFloat() || entry.first.type->isNarrow(); });
    for (auto& [leaf, value] : leaves) value = tangentOf(value);
    if (signature_.mode == Mode::Forward || !type->isStruct()) return assembled(type, leaves);
    std::vector<Expr> slopes;
    for (const auto& [leaf, value] : leaves)
      if (!isZero(value))
        slopes.push_back(spelledAs(
            {"adgen::slope_at<" + leaf.type->name + ">(" + std::to_string(leaf.offset) + ", ", ")"}, {value}, type));
    return slopes.empty() ? verbatim("{}", type) : braced(slopes, type);
  }

  Expr callOf(const Step& step, const Operation& operation, const std::vector<Expr>& operands,
              TangentOf tangentOf) const {
    std::vector<Expr> passed = {verbatim(runNameIn(signature_), opaqueType("adgen::Run"))};
    if (operation.kind == Operation::Kind::Launch) passed.push_back(operands[operation.leaves.size()]);
    for (const auto [position, parameter] : llvm::enumerate(operation.callee->signature.parameters)) {
      if (parameter.passing == Passing::Variable) continue;
      std::vector<std::pair<Operation::Leaf, Expr>> leaves;
      for (const auto [leaf, operand] : llvm::zip(operation.leaves, operands))
        if (leaf.parameter == position) leaves.emplace_back(leaf, operand);
      const auto whole = operation.passedOn.find(position);
      const auto isOpened = [&](const Parameter& own) { return own.opened && own.name == whole->second->name; };
      passed.push_back(whole != operation.passedOn.end() && llvm::none_of(signature_.parameters, isOpened)
                           ? verbatim(whole->second->name, parameter.type)
                           : assembled(parameter.type, leaves));
      if (step.takesDerivativeOf(parameter)) passed.push_back(derivativeOfValue(parameter.type, leaves, tangentOf));
    }
    for (const Expr& operand : operands)
      if (isVariable(operand) && operand->var->isMemory()) passed.push_back(operand);
    const std::vector<std::string>& spaces = step.signature.namespaces;
    std::string name = step.name;
    if (spaces != signature_.namespaces && !spaces.empty()) name.insert(0, "::" + llvm::join(spaces, "::") + "::");
    return call(name, std::move(passed), intType(), true);
  }

  const Kernel& function_;
  const Signature& signature_;
  const Flows& flows_;
  Steps& steps_;
  const Activity activity_;
  Substitution tangents_;
  std::vector<const Stmt*> pending_;  // the flows of the operation that comes next
};

}  // namespace

Adjoint deriveHostFunction(Kernel function, HelperAdjoints& helpers, Steps& steps) {
  refuseUnrepeatableCalls(function.body, Mode::Reverse);
  const KernelOf kernelOf = [&](const Operation& launch) -> const Kernel& { return steps.kernelOf(launch); };
  settleHostRoles(function, kernelOf);
  if (function.signature.isReproducible) refuseVaryingHostWork(function.body, kernelOf);
  const Flows flows = insertFlows(function.body, kernelOf);
  HostDerivation derivation(function, flows, steps);
  Block body = derivation.run(helpers);
  verify(body, "linearising host code");
  tidy(body, {.stores = true});
  for (const std::shared_ptr<const Step>& step : steps.all())
    if (step->runsOnce)
      function.signature.doubt =
          "the results of " + quote(step->signature.kernelName) + " may depend on the order of its threads";
  Decisions decisions{decisionsOn(function, derivation.activity(), body)};
  lowerHostBody(body, function.signature);
  return {function.signature,
          false,
          {{.kernel = {.body = std::move(body), .decisions = std::move(decisions)}}},
          steps.all()};
}

}  // namespace adgen
