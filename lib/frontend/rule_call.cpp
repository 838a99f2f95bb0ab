#include "frontend/rule_call.h"

#include <algorithm>

namespace adgen {
namespace {

// C++'s usual arithmetic conversions, as far as formulas need them.
TypePtr commonType(const TypePtr& a, const TypePtr& b) {
  if (a->isFloat() != b->isFloat()) return a->isFloat() ? a : b;
  if (!a->isFloat() && std::max(a->bytes, b->bytes) < intType()->bytes) return intType();
  return a->bytes >= b->bytes ? a : b;
}

class FormulaTyper {
 public:
  FormulaTyper(const Rule& rule, const Callee& callee, TypePtr real, OverloadFinder findOverloads)
      : rule_(rule), callee_(callee), real_(std::move(real)), findOverloads_(findOverloads) {}

  // `wantsInteger` makes whole literals integers.
  Expr type(const Formula& formula, bool wantsInteger = false) const {
    const auto operand = [&](std::size_t i) { return type(formula.operands[i], wantsInteger); };
    switch (formula.kind) {
      case Formula::Kind::Number: return literal(formula.value, wantsInteger && formula.isWhole ? intType() : real_);
      case Formula::Kind::Argument: return refTo(callee_.arguments[formula.argument]);
      case Formula::Kind::Result: return refTo(callee_.result);
      case Formula::Kind::Unary:
        return formula.text == "!" ? unary(Op::Not, cast(operand(0), boolType())) : unary(Op::Negate, operand(0));
      case Formula::Kind::Binary: return typeBinary(formula, wantsInteger);
      case Formula::Kind::Select: {
        const Expr then = operand(1), otherwise = operand(2);
        const TypePtr common = commonType(then->type, otherwise->type);
        return select(cast(type(formula.operands[0]), boolType()), cast(then, common), cast(otherwise, common));
      }
      case Formula::Kind::Cast:
        return cast(type(formula.operands[0]), formula.text == "int"     ? intType()
                                               : formula.text == "float" ? floatType()
                                                                         : doubleType());
      default: return typeCall(formula);
    }
  }

 private:
  Expr typeBinary(const Formula& formula, bool wantsInteger) const {
    const Op op = binaryOpFor(formula.text);
    wantsInteger = wantsInteger || op == Op::Remainder;
    const Expr left = type(formula.operands[0], wantsInteger), right = type(formula.operands[1], wantsInteger);
    const TypePtr common = op == Op::And || op == Op::Or ? boolType() : commonType(left->type, right->type);
    if (op == Op::Remainder && common->isFloat())
      refuse(rule_.location, "this rule applies '%' to a floating-point value", "use fmod");
    return binary(op, cast(left, common), cast(right, common));
  }

  Expr typeCall(const Formula& formula) const {
    const ScalarFunction function = resolve(formula.text, formula.operands.size());
    std::vector<Expr> arguments;
    for (std::size_t i = 0; i < formula.operands.size(); ++i)
      arguments.push_back(cast(type(formula.operands[i], !function.parameters[i]->isFloat()), function.parameters[i]));
    return call(function.name, std::move(arguments), function.result);
  }

  // Prefers the overload, or the spelling with a final f, that works in the call's own precision.
  ScalarFunction resolve(const std::string& name, std::size_t arity) const {
    std::vector<ScalarFunction> candidates = findOverloads_(name);
    if (sameType(real_, floatType()) && rule_.builtIn) {
      const std::vector<ScalarFunction> suffixed = findOverloads_(name + "f");
      candidates.insert(candidates.begin(), suffixed.begin(), suffixed.end());
    }
    std::erase_if(candidates, [&](const ScalarFunction& f) { return f.parameters.size() != arity; });
    if (candidates.empty())
      refuse(rule_.location,
             "this rule calls " + quote(name) + ", but the source declares no such function of " +
                 std::to_string(arity) + " scalar arguments",
             "correct the name, or declare it as a __device__ function that is no template");
    return *std::ranges::max_element(candidates, {}, [&](const ScalarFunction& f) {
      return std::ranges::count_if(f.parameters, [&](const TypePtr& type) { return sameType(type, real_); });
    });
  }

  const Rule& rule_;
  const Callee& callee_;
  TypePtr real_;
  OverloadFinder findOverloads_;
};

}  // namespace

CalleePtr applyRule(const Rule& rule, const ScalarFunction& function, OverloadFinder findOverloads) {
  Callee callee{.name = function.name};
  if (rule.inactive || !function.result->isFloat()) return std::make_shared<const Callee>(std::move(callee));
  for (std::size_t i = 0; i < rule.arguments.size(); ++i)
    callee.arguments.push_back(makeLocal(rule.arguments[i], function.parameters[i]));
  callee.result = makeLocal("result", function.result);
  const FormulaTyper typer(rule, callee, function.result, findOverloads);
  for (const std::optional<Formula>& partial : rule.partials)
    callee.partials.push_back(partial ? cast(typer.type(*partial), function.result) : nullptr);
  return std::make_shared<const Callee>(std::move(callee));
}

}  // namespace adgen
