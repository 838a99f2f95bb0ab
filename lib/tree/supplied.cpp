#include "tree/supplied.h"

#include "tree/algebra.h"
#include "tree/uses.h"

namespace adgen {
namespace {

// A call whose derivative is 1 for one operand, and none for the others.
Expr passing(Meaning meaning, const char* name, std::vector<Expr> operands, std::size_t passed) {
  const TypePtr type = operands[passed]->type;
  Callee callee{
      .name = name, .meaning = meaning, .result = makeLocal("result", type), .hasEffects = meaning != Meaning::Link};
  for (const Expr& operand : operands) callee.arguments.push_back(makeLocal("operand", operand->type));
  callee.partials.resize(operands.size());
  callee.partials[passed] = literal(1, type);
  return call(std::make_shared<const Callee>(std::move(callee)), std::move(operands), type);
}

const CalleePtr& adjointSoFarCallee() {
  static const auto kCallee = std::make_shared<const Callee>(Callee{.name = "adjoint_so_far"});
  return kCallee;
}

}  // namespace

Expr suppliedCondition() {
  static const Expr kCondition = verbatim("supplied", boolType());
  return kCondition;
}

bool isSuppliedAdjoint(const Stmt& stmt) {
  return stmt.as<If>() && equal(stmt.as<If>()->condition, suppliedCondition());
}

Invoke takeSeeds(std::vector<Var> pairs) {
  const auto callee =
      std::make_shared<const Callee>(Callee{.name = "take_seeds", .meaning = Meaning::TakeSeeds, .hasEffects = true});
  return {call(callee, {}, intType()), std::move(pairs)};
}

Invoke pull(const Var& tie, const Expr& value, const Expr& term) {
  return {passing(Meaning::Pull, "pull", {value, cast(term, value->type)}, 0), {tie}};
}

Invoke tieTo(const Var& tie, std::vector<Var> links) {
  return {passing(Meaning::Tie, "tie", {refTo(tie)}, 0), std::move(links)};
}

Invoke mustBeConstant(const Var& tie, std::vector<Expr> variables, Diagnostic reason) {
  const auto callee = std::make_shared<const Callee>(
      Callee{.name = "constants", .meaning = Meaning::Tie, .unknown = std::move(reason), .hasEffects = true});
  return {call(callee, std::move(variables), floatType()), {tie}};
}

Expr linked(const Expr& value, const Expr& link) {
  return passing(Meaning::Link, "linked", {value, cast(link, value->type)}, 1);
}

Expr adjointSoFar(const Expr& element) { return call(adjointSoFarCallee(), {element}, element->type); }

bool isAdjointSoFar(const Expr& node) { return node->callee == adjointSoFarCallee(); }

Expr termAddedTo(const Expr& element, const Expr& value) {
  if (value->is(Meaning::Round)) return termAddedTo(element, value->operands[0]);
  return incrementOf({adjointSoFar(element), value});
}

}  // namespace adgen
