#include <llvm/ADT/STLExtras.h>

#include "analysis/spelling.h"
#include "fast/box.h"
#include "tidy/tidy.h"
#include "tree/uses.h"

namespace adgen {
namespace {

Var makeCoordinate(const std::string& name, const TypePtr& type) {
  return makeExternal(std::make_shared<const Root>(Root{name, type}), Storage::Builtin);
}

// Writes one coordinate as `outer * length + inner`.
class Splitter {
 public:
  Splitter(const Kernel& kernel, unsigned axis, Assumptions& assumptions)
      : kernel_(kernel), axis_(axis), accesses_(kernel, &assumptions), atoms_(accesses_.atoms()) {}

  std::optional<Kernel> run() {
    const Coordinate& whole = kernel_.box[axis_];
    const std::optional<Polynomial> length = shortestDivisor(), end = accesses_.valueOf(whole.end);
    if (whole.first != 0 || !length || !end || (*length != *end && kernel_.box.size() == kAxes)) return std::nullopt;
    const Polynomial rows = end->quotientBy(*length).value_or(atoms_.hostCall("quotient", {*end, *length}));
    if (!atoms_.requireEqual(rows * *length, *end)) return std::nullopt;

    Kernel split = kernel_;
    const TypePtr& type = whole.var->type;
    const Expr inner = refTo(rows == 1 ? whole.var : makeCoordinate(nameOf(Op::Remainder, *length, "_inner"), type));
    const Expr outer =
        rows == 1 ? integerLiteral(0, type) : refTo(makeCoordinate(nameOf(Op::Divide, *length, "_outer"), type));
    const Speller speller(kernel_, accesses_);
    const auto joined = [&](const Expr& row) {
      return binary(Op::Add, binary(Op::Multiply, row, speller.spell(*length, type)), inner);
    };
    rewrite(split.body, [&](const Expr& node) {
      const std::optional<Polynomial> divisor = divisorOf(node);
      if (!divisor) return node;
      const Expr rest = speller.spell(divisor->quotientBy(*length).value(), type);
      if (node->is(Op::Divide)) return cast(binary(Op::Divide, outer, rest), node->type);
      return cast(isOne(rest) ? inner : joined(binary(Op::Remainder, outer, rest)), node->type);
    });
    if (rows == 1) return split;

    const Var flat = makeLocal(whole.var->name, type);
    substitute(split.body, {{whole.var, refTo(flat)}});
    split.body.insert(split.body.begin(), {Declare{flat, joined(outer)}, split.body.front().origin});
    forEachStmtIn(split.body, [&](Stmt& stmt) { retireAlias(stmt, split.body, {inner->var, outer->var}); });
    tidy(split.body, {.stores = true});
    split.box[axis_] = {inner->var, 0, atoms_.hostExpr(*length)};
    split.box.insert(split.box.begin() + axis_ + 1, {outer->var, 0, atoms_.hostExpr(rows)});
    return split;
  }

 private:
  // For the coordinate's quotient or remainder by something that the launcher knows.
  std::optional<Polynomial> divisorOf(const Expr& node) const {
    if ((!node->is(Op::Divide) && !node->is(Op::Remainder)) || !node->type->isInteger() ||
        accesses_.valueOf(node->operands[0]) != Atoms::valueOf(Atoms::idOf(Builtin::ThreadIdx, axis_)))
      return std::nullopt;
    const std::optional<Polynomial> divisor = accesses_.valueOf(node->operands[1]);
    return divisor && atoms_.isOnHost(*divisor) && divisor->constant().value_or(2) > 1 ? divisor : std::nullopt;
  }

  std::optional<Polynomial> shortestDivisor() const {
    std::set<Polynomial> divisors;
    forEachNode(kernel_.body, [&](const Expr& node) {
      if (const auto divisor = divisorOf(node)) divisors.insert(*divisor);
    });
    for (const Polynomial& shortest : divisors)
      if (llvm::all_of(divisors, [&](const Polynomial& other) { return other.quotientBy(shortest).has_value(); }))
        return shortest;
    return std::nullopt;
  }

  // The author's name for that part, if there is one.
  std::string nameOf(Op op, const Polynomial& length, const std::string& suffix) const {
    std::string name = kernel_.box[axis_].var->name + suffix;
    forEachStmt(kernel_.body, [&](const Stmt& stmt) {
      const auto* declare = stmt.as<Declare>();
      if (declare && declare->value && declare->value->is(op) && divisorOf(declare->value) == length)
        name = declare->var->name;
    });
    return name;
  }

  // A local that has become another name for a coordinate gives way to it.
  static void retireAlias(const Stmt& stmt, Block& body, const VarSet& coordinates) {
    const auto* declare = stmt.as<Declare>();
    if (declare && declare->value && isVariable(declare->value) && coordinates.contains(declare->value->var) &&
        !reassignedIn(body).contains(declare->var))
      substitute(body, {{declare->var, declare->value}});
  }

  const Kernel& kernel_;
  unsigned axis_;
  const Accesses accesses_;
  Atoms& atoms_;
};

}  // namespace

void splitCoordinates(Kernel& kernel, Assumptions& assumptions) {
  for (unsigned axis = 0; axis < kernel.box.size();) {
    std::optional<Kernel> split = Splitter(kernel, axis, assumptions).run();
    if (split)
      kernel = std::move(*split);
    else
      ++axis;
  }
}

}  // namespace adgen
