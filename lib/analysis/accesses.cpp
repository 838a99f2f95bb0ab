#include "analysis/accesses.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/loops.h"
#include "tree/collectives.h"
#include "tree/uses.h"

namespace adgen {

// Runs the body symbolically, once.
class Accesses::Collector {
 public:
  Collector(Accesses& table, const Kernel& kernel)
      : table_(table), kernel_(kernel), atoms_(table.atoms_), changing_(writesOf(kernel.body)) {
    for (const Builtin which : {Builtin::ThreadIdx, Builtin::BlockIdx, Builtin::BlockDim, Builtin::GridDim})
      for (unsigned axis = 0; axis < kAxes; ++axis)
        values_[builtin(which, axis)] = Atoms::valueOf(Atoms::idOf(which, axis));
    // A box counts as one block with a thread for each point.
    for (const auto& [axis, coordinate] : llvm::enumerate(kernel.box)) {
      const AtomId position = Atoms::idOf(Builtin::ThreadIdx, axis);
      values_[coordinate.var] = Atoms::valueOf(position);
      atoms_.bound(position, {coordinate.first, evaluate(coordinate.end) - 1});
      table_.positions_.insert(position);
    }
    visit(nullptr, kernel.body, {});
  }

 private:
  void visit(const Stmt* owner, const Block& block, const Facts& facts) {
    around_.push_back({owner, &block});
    assuming(facts, [&] {
      for (const Stmt& stmt : block) visit(stmt);
    });
    around_.pop_back();
  }

  void assuming(const Facts& facts, llvm::function_ref<void()> run) {
    llvm::append_range(facts_, facts);
    run();
    facts_.resize(facts_.size() - facts.size());
  }

  void visit(const Stmt& stmt) {
    stmt_ = &stmt;
    if (const auto* declare = stmt.as<Declare>()) {
      const Polynomial value = declare->value ? evaluate(declare->value) : unknown();
      values_[declare->var] = collectiveCallOf(stmt) ? unknown() : value;
    } else if (const auto* assign = stmt.as<Assign>()) {
      visitAssign(*assign);
    } else if (const auto* add = stmt.as<Accumulate>()) {
      evaluate(add->value);
      record(Access::Kind::Update, add->target, evaluateAll(add->target->operands));
    } else if (const auto* consume = stmt.as<Consume>()) {
      record(Access::Kind::Store, consume->adjoint, evaluateAll(consume->adjoint->operands));
      values_[consume->var] = unknown();
    } else if (const auto* invoke = stmt.as<Invoke>()) {
      if (!invoke->call->is(Meaning::Tie)) evaluate(invoke->call);
      for (const Var& var : invoke->updates)
        if (var->isArray() || var->isMemory()) record(Access::Kind::Unknown, refTo(var), {unknown()});
      forget(stmt);
    } else if (const auto* branch = stmt.as<If>()) {
      visitIf(stmt, *branch);
    } else if (const auto* loop = stmt.as<Loop>()) {
      visitLoop(stmt, *loop);
    }
  }

  void visitAssign(const Assign& assign) {
    const Var& var = assign.target->var;
    if (!var->isArray() && !var->isMemory()) {
      if (var->type->isFloat()) table_.facts_[stmt_] = facts_;
      values_[var] = evaluate(assign.value);
      return;
    }
    const Expr increment = assign.atomic ? assign.value->operands[1] : incrementOf(assign);
    evaluate(increment ? increment : assign.value);
    record(increment ? Access::Kind::Update : Access::Kind::Store, assign.target, evaluateAll(assign.target->operands));
  }

  void visitIf(const Stmt& stmt, const If& branch) {
    table_.facts_[&stmt] = facts_;
    const Polynomial condition = evaluate(branch.condition);
    VarMap<Polynomial> other;  // for the arm that isn't being visited
    for (const Var& var : writesOf(stmt)) other[var] = values_[var];
    visit(&stmt, branch.then, adgen::factsOf(atoms_, condition, true));
    for (auto& [var, value] : other) std::swap(values_[var], value);
    visit(&stmt, branch.otherwise, adgen::factsOf(atoms_, condition, false));
    for (const auto& [var, value] : other)
      values_[var] =
          Atoms::valueOf(atoms_.add({.depth = depth_, .operands = {value, values_[var]}, .chooser = condition}));
  }

  void visitLoop(const Stmt& stmt, const Loop& loop) {
    table_.facts_[&stmt] = facts_;
    std::vector<Polynomial> header;
    if (loop.counter) header = evaluateAll({loop.counter->begin, loop.counter->end, loop.counter->step});
    const LoopFacts& facts = table_.loops_[&stmt] = describeLoop(atoms_, loop, header, ++depth_, facts_);
    around_.push_back({&stmt, &loop.body});  // the condition runs on every trip
    for (const Var& var : writesOf(stmt)) {
      const Expr stride = strideOf(loop, var);
      values_[var] = stride ? values_[var] + facts.trip * evaluate(stride) : unknown();
    }
    if (loop.counter) values_[loop.counter->var] = facts.counter;
    Facts inside = facts.inside;
    if (loop.condition)
      assuming(facts.inside,
               [&] { llvm::append_range(inside, adgen::factsOf(atoms_, evaluate(loop.condition), true)); });
    around_.pop_back();
    visit(&stmt, loop.body, inside);
    --depth_;
    forget(stmt);
  }

  void forget(const Stmt& stmt) {
    for (const Var& var : writesOf(stmt)) values_[var] = unknown();
  }

  Polynomial unknown() { return Atoms::valueOf(atoms_.add({.depth = depth_})); }

  std::vector<Polynomial> evaluateAll(const std::vector<Expr>& expressions) {
    std::vector<Polynomial> values;
    for (const Expr& expr : expressions) values.push_back(evaluate(expr));
    return values;
  }

  Polynomial evaluate(const Expr& expr) {
    Polynomial value = compute(expr);
    if (expr->type->isFloat()) return value;
    if (const auto [known, isNew] = table_.values_.try_emplace(expr, value); known->second != value)
      known->second.reset();
    return value;
  }

  Polynomial compute(const Expr& expr) {
    if (expr->is(ExprKind::Ref)) return read(expr);
    if (expr->callee) noteLanes(*expr->callee);
    if (!isLazy(expr)) return evaluateOperation(atoms_, expr, evaluateAll(expr->operands), facts_);
    std::vector<Polynomial> operands = {evaluate(expr->operands[0])};
    for (std::size_t i = 1; i < expr->operands.size(); ++i)
      assuming(adgen::factsOf(atoms_, operands[0], i == 1 && !expr->is(Op::Or)),
               [&] { operands.push_back(evaluate(expr->operands[i])); });
    return evaluateOperation(atoms_, expr, operands, facts_);
  }

  void noteLanes(const Callee& callee) {
    if (callee.readsPosition) table_.positions_.insert(Atoms::idOf(Builtin::ThreadIdx, 0));
    table_.seesLane_ |=
        callee.readsPosition || callee.collective == Collective::Shuffle || callee.collective == Collective::WarpVote;
  }

  Polynomial read(const Expr& expr) {
    const Var& var = expr->var;
    if (!var->isArray() && !var->isMemory() && values_.contains(var)) {
      const Polynomial& value = values_[var];
      if (var->storage == Storage::Builtin) table_.positions_.merge(value.atoms());
      return value;
    }
    const std::vector<Polynomial> subscripts = evaluateAll(expr->operands);
    if (var->isArray() || var->isMemory()) record(Access::Kind::Load, expr, subscripts);
    if (var->isLocal() || changing_.contains(var)) return unknown();
    return Atoms::valueOf(atoms_.intern("read " + std::to_string(var->id), subscripts, [&](Atom& atom) {
      atom.node = expr;
      atom.followsTrips = false;
      atom.isUnsigned = isNarrowUnsigned(expr->type);
      if (kernel_.differsByThread(var))
        atom.isUniform = atom.isCommon = false;
      else if (var->storage == Storage::Parameter && (expr->type->isInteger() || expr->type->isBool()) &&
               readsOf(expr).size() == 1)
        atom.host = expr;
    }));
  }

  void record(Access::Kind kind, const Expr& expr, const std::vector<Polynomial>& subscripts) {
    if (!stmt_) return;  // a box's extent, which only the launcher reads
    Polynomial index;
    const Type* level = expr->var->type.get();
    for (const Polynomial& subscript : subscripts) {
      index = index * static_cast<std::int64_t>(level->length) + subscript;
      level = level->element.get();
    }
    table_.all_.push_back(
        {kind, stmt_, expr, table_.all_.size(), index, subscripts, around_, facts_, table_.phases_.of(*stmt_)});
    table_.byArray_[expr->var].push_back(&table_.all_.back());
  }

  Accesses& table_;
  const Kernel& kernel_;
  Atoms& atoms_;
  const VarSet changing_;
  VarMap<Polynomial> values_;
  std::vector<Nesting> around_;
  Facts facts_;
  const Stmt* stmt_ = nullptr;
  unsigned depth_ = 0;
};

Accesses::Accesses(const Kernel& kernel, Assumptions* assumptions)
    : isBox_(!kernel.box.empty()), phases_(kernel.body), atoms_(assumptions) {
  Collector(*this, kernel);
}

const AccessList& Accesses::of(const Var& array) const {
  static const AccessList kNone;
  const auto found = byArray_.find(array);
  return found == byArray_.end() ? kNone : found->second;
}

std::optional<Polynomial> Accesses::valueOf(const Expr& node) const {
  const auto found = values_.find(node);
  return found == values_.end() ? std::nullopt : found->second;
}

bool Access::isInside(const Stmt& owner) const {
  return llvm::any_of(around, [&](const Nesting& nesting) { return nesting.owner == &owner; });
}

std::vector<const Stmt*> Access::loops() const {
  std::vector<const Stmt*> found;
  for (const Nesting& nesting : around)
    if (nesting.owner && nesting.owner->as<Loop>()) found.push_back(nesting.owner);
  return found;
}

AccessList only(AccessList accesses, llvm::function_ref<bool(const Access&)> keep) {
  std::erase_if(accesses, [&](const Access* access) { return !keep(*access); });
  return accesses;
}

}  // namespace adgen
