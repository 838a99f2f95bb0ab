// A thread that has returned may still owe reverse work behind a later barrier, or have another block to walk, so it
// can't be left out of that barrier. Where threads may disagree on a branch or loop that holds a collective, the
// choice becomes a mask:
//
//   if (i >= n) return;           const bool alive = i < n;
//   s[t] = x[i];                  if (alive) s[t] = x[i];
//   __syncthreads();              __syncthreads();
//   y[i] = s[0];                  if (alive) y[i] = s[0];
//
// So no adjoint can hang, even where a recomputed float decides differently or the source's own barrier diverges.
#include <llvm/ADT/STLExtras.h>

#include "analysis/activity.h"
#include "analysis/uniformity.h"
#include "normalize/normalize.h"
#include "tree/collectives.h"
#include "tree/uses.h"

namespace adgen {
namespace {

// Where the statement is a warp's collective, the lanes that it names.
Expr lanesOf(const Stmt& stmt) {
  if (const auto* barrier = stmt.as<Barrier>()) return barrier->lanes;
  const Expr made = collectiveCallOf(stmt);
  return made && made->callee->collective != Collective::BlockVote ? made->operands[0] : nullptr;
}

// Whether the loop might never end if it ran where no thread reaches it: with a step of 0, or an end that has wrapped.
bool mayNeedItsGuard(const Loop& loop) {
  if (!loop.counter) return false;
  const auto isGiven = [](const Expr& node) { return node->var && node->var->storage != Storage::Builtin; };
  const auto mayWrap = [](const Expr& node) { return node->is(Op::Subtract) || (node->var && node->var->isLocal()); };
  const bool startsHuge =
      loop.counter->descends() && !loop.counter->begin->type->isSigned && anyNode(loop.counter->begin, mayWrap);
  return startsHuge || anyNode(loop.counter->step, isGiven) ||
         (!loop.counter->end->type->isSigned && anyNode(loop.counter->end, mayWrap));
}

Expr declareBool(const std::string& name, const Expr& value, const OriginPtr& origin, Block& out) {
  const Var var = makeVariable({.name = name, .type = boolType(), .isMask = true});
  out.push_back({Declare{var, value}, origin});
  return refTo(var);
}

Expr declareBallot(const std::string& name, const Expr& holds, const OriginPtr& origin, Block& out) {
  const Var var = makeLocal(name, unsignedType());
  out.push_back(
      {Declare{var, collectiveCall("__ballot_sync", Collective::WarpVote, {allLanes(), holds}, var->type)}, origin});
  return refTo(var);
}

// A statement of the second arm whose lanes may be meant to meet those in the first, which they no longer would.
const Stmt* findMeeting(const If& branch) {
  const Stmt* found = nullptr;
  forEachStmt(branch.otherwise, [&](const Stmt& second) {
    const Expr lanes = lanesOf(second);
    const auto mayMeet = [&](const Stmt& first) {
      const Expr others = lanesOf(first);
      return others && !(constantOf(lanes) && constantOf(others) && (*constantOf(lanes) & *constantOf(others)) == 0);
    };
    if (!found && lanes && anyStmt(branch.then, mayMeet)) found = &second;
  });
  return found;
}

void refuseMeetingArms(const If& branch) {
  if (const Stmt* meeting = findMeeting(branch))
    refuse(meeting->origin->location,
           "lanes of one warp may take different arms of a branch, and both arms make lanes cooperate",
           "move the shuffle, vote or __syncwarp out of the branch, and choose its operand with '?:'");
}

// Lanes that leave such a loop at different trips couldn't replay it together.
void refuseShrinkingMasks(const Stmt& loop) {
  VarSet changing = writesOf(loop);
  forEachStmt(loop, [&](const Stmt& stmt) {
    if (const Expr lanes = lanesOf(stmt); lanes && mentionsAny(lanes, changing))
      refuse(stmt.origin->location, "this mask changes from trip to trip, which only a kernel's adjoint can follow",
             "put 'reverse' on the kernel, or keep all the lanes in the loop until the last is done");
    if (declaredBy(stmt) && (collectiveCallOf(stmt) || !valueOf(stmt) || mentionsAny(valueOf(stmt), changing)))
      changing.insert(declaredBy(stmt));
  });
}

class Converger {
 public:
  explicit Converger(const Uniformity& uniformity) : uniformity_(uniformity) {}

  // Appends the block as the threads for which `mask` holds would run it.
  void converge(Block block, const Expr& mask, Block& out) {
    VarMap<std::size_t> lastUser;
    for (std::size_t i = 0; i < block.size(); ++i)
      for (const Var& var : mentionsOf(block[i])) lastUser[var] = i;
    if (!isOne(mask))
      forEachStmt(block, [&](const Stmt& stmt) { llvm::copy(ownWrites(stmt), std::inserter(stale_, stale_.end())); });
    Block run;
    for (std::size_t i = 0; i < block.size(); ++i) {
      if (!holdsCollective(block[i])) {
        run.push_back(std::move(block[i]));
        continue;
      }
      appendMasked(std::exchange(run, {}), mask, [&](const Var& var) { return lastUser[var] >= i; }, out);
      if (block[i].as<If>())
        convergeIf(std::move(block[i]), mask, out);
      else if (block[i].as<Loop>())
        convergeLoop(std::move(block[i]), mask, out);
      else
        convergeCollective(std::move(block[i]), mask, out);
    }
    appendMasked(std::move(run), mask, [](const Var&) { return false; }, out);
  }

 private:
  // Whether a masked thread can evaluate it too, and gets what it would have got.
  bool isHarmless(const Expr& expr) const {
    return !anyNode(expr, [&](const Expr& node) {
      if (node->var) return node->var->isArray() || node->var->isMemory() || stale_.contains(node->var);
      const bool divides = node->is(Op::Divide) || node->is(Op::Remainder);
      const auto isLocal = [](const Expr& part) { return part->var && part->var->isLocal(); };
      return node->type->isFloat() || (node->callee && node->callee->body) ||
             (divides && anyNode(node->operands[1], isLocal));
    });
  }

  bool canAllFollow(const Stmt& stmt, const Expr& mask) const {
    return uniformity_.onHeaderOf(stmt) == Agreement::Block &&
           (isOne(mask) || llvm::all_of(expressionsOf(stmt), [&](const Expr& expr) { return isHarmless(expr); }));
  }

  // Index arithmetic stays outside the mask, where the analyses can follow it.
  void appendMasked(Block run, const Expr& mask, llvm::function_ref<bool(const Var&)> isUsedLater, Block& out) {
    if (isOne(mask)) return append(out, std::move(run));
    If masked{mask};
    for (Stmt& stmt : run) {
      const auto* declare = stmt.as<Declare>();
      if (declare &&
          (!declare->value || isZero(declare->value) ||
           (!stale_.contains(declare->var) && isHarmless(declare->value))) &&
          (isUsedLater(declare->var) || !stale_.contains(declare->var))) {
        out.push_back(std::move(stmt));
        continue;
      }
      if (declare) stale_.insert(declare->var);
      if (declare && isUsedLater(declare->var)) {
        out.push_back({Declare{declare->var, literal(0, declare->var->scalarType())}, stmt.origin});
        stmt.node = Assign{refTo(declare->var), declare->value};
      }
      masked.then.push_back(std::move(stmt));
    }
    if (masked.then.empty()) return;
    const OriginPtr origin = masked.then.front().origin;
    out.push_back({std::move(masked), origin});
  }

  void convergeIf(Stmt stmt, const Expr& mask, Block& out) {
    If& branch = *stmt.as<If>();
    if (!isOne(mask)) branch.exitFlag = nullptr;
    if (canAllFollow(stmt, mask)) {
      for (Block* arm : blocksOf(stmt)) converge(std::exchange(*arm, {}), mask, *arm);
      return out.push_back(std::move(stmt));
    }
    const Expr then = declareBool("taken", binary(Op::And, mask, branch.condition), stmt.origin, out);
    const Expr passed = unary(Op::Not, branch.then.empty() ? branch.condition : then);
    const Expr otherwise =
        declareBool(branch.isEarlyExit ? "alive" : "not_taken", binary(Op::And, mask, passed), stmt.origin, out);
    const bool mayMeet = findMeeting(branch) != nullptr;
    converge(std::move(branch.then), then, out);
    if (mayMeet) rivals_.push_back(declareBallot("first_arm", then, stmt.origin, out));
    converge(std::move(branch.otherwise), otherwise, out);
    if (mayMeet) rivals_.pop_back();
  }

  // Whether the lanes of a warp agree on a branch can depend on the launch's shape.
  void stopIfArmsMeet(const Stmt& stmt, const Expr& mask, Block& out) const {
    for (const Expr& rival : lanesOf(stmt) ? rivals_ : std::vector<Expr>{}) {
      const Expr meet = cast(binary(Op::BitAnd, cast(lanesOf(stmt), rival->type), rival), boolType());
      const Expr why = verbatim(
          "\"lanes of one warp took both arms of a branch, and cooperate in both; move the shuffle, vote or __syncwarp "
          "out of it\"",
          opaqueType("text"));
      out.push_back({If{binary(Op::And, mask, meet),
                        {{Invoke{call("adgen::stop", {why}, intType(), true), {}}, stmt.origin}},
                        {}},
                     stmt.origin});
    }
  }

  // The loop goes on until the last thread has left it.
  void convergeLoop(Stmt stmt, const Expr& mask, Block& out) {
    Loop& loop = *stmt.as<Loop>();
    Block body = std::exchange(loop.body, {});
    if (canAllFollow(stmt, mask)) {
      converge(std::move(body), mask, loop.body);
      if (isOne(mask) || !mayNeedItsGuard(loop)) return out.push_back(std::move(stmt));
      const Var vote = makeLocal("any_enters", intType());
      const OriginPtr origin = stmt.origin;
      out.push_back(
          {Declare{vote, collectiveCall("__syncthreads_or", Collective::BlockVote, {mask}, intType())}, origin});
      out.push_back({Barrier{}, origin});
      return out.push_back({If{binary(Op::NotEqual, refTo(vote), integerLiteral(0)), {std::move(stmt)}, {}}, origin});
    }
    Expr test = loop.condition ? loop.condition : boolLiteral(true);
    loop.condition = nullptr;
    if (!canAllFollow(stmt, mask)) test = binary(Op::And, dissolveCounter(stmt, mask, body, out), test);
    forEachStmtIn(body, [&](Stmt& inner) {
      if (auto* branch = inner.as<If>(); branch && branch->exitFlag && mentions(test, branch->exitFlag))
        branch->exitFlag = nullptr;
    });

    const Expr looping = declareBool("looping", mask, stmt.origin, out);
    const Var finished = makeFlag("finished"), vote = makeLocal("any_looping", intType());
    out.push_back({Declare{finished, boolLiteral(false)}, stmt.origin});
    loop.condition = unary(Op::Not, refTo(finished));
    If leave{binary(Op::Equal, refTo(vote), integerLiteral(0)),
             {{Assign{refTo(finished), boolLiteral(true)}, stmt.origin}},
             {},
             true,
             finished};
    converge(std::move(body), looping, leave.otherwise);
    loop.body = {
        {Assign{looping, binary(Op::And, looping, test)}, stmt.origin},
        {Declare{vote, collectiveCall("__syncthreads_or", Collective::BlockVote, {looping}, intType())}, stmt.origin},
        {Barrier{}, stmt.origin},
        {std::move(leave), stmt.origin}};
    out.push_back(std::move(stmt));
  }

  // Makes a plain variable of the counter, and returns its test.
  Expr dissolveCounter(Stmt& stmt, const Expr& mask, Block& body, Block& out) {
    const Counter counter = *std::exchange(stmt.as<Loop>()->counter, std::nullopt);
    const Expr now = refTo(counter.var);
    out.push_back({Declare{counter.var, select(mask, counter.begin, literal(0, now->type))}, stmt.origin});
    body.push_back({Assign{now, binary(counter.descends() ? Op::Subtract : Op::Add, now, counter.step)}, stmt.origin});
    return binary(counter.compare, cast(now, counter.end->type), counter.end);
  }

  void convergeCollective(Stmt stmt, const Expr& mask, Block& out) {
    stopIfArmsMeet(stmt, mask, out);
    if (auto* barrier = stmt.as<Barrier>()) {
      barrier->lanes = nullptr;
      return out.push_back(std::move(stmt));
    }
    auto& [var, made] = *stmt.as<Declare>();
    std::vector<Expr> operands = made->operands;
    if (made->callee->collective == Collective::Shuffle) {
      // More lanes can only give a meaning to reads that had none.
      operands[0] = allLanes();
      for (Expr& operand : operands)
        if (!isVariable(operand) && !isHarmless(operand)) operand = select(mask, operand, literal(0, operand->type));
    } else if (made->callee->collective == Collective::BlockVote && !isOne(mask)) {
      const Expr holds = cast(operands[0], boolType());
      operands[0] = made->callee->name == "__syncthreads_and" ? binary(Op::Or, unary(Op::Not, mask), holds)
                                                              : binary(Op::And, mask, holds);
    } else if (!isOne(mask)) {
      return appendWarpVote(stmt, mask, out);
    }
    made = withOperands(made, std::move(operands));
    if (!isOne(mask) && made->callee->collective == Collective::Shuffle) stale_.insert(var);
    out.push_back(std::move(stmt));
  }

  // The lanes that take part vote among themselves.
  void appendWarpVote(const Stmt& stmt, const Expr& mask, Block& out) {
    const auto& [var, made] = *stmt.as<Declare>();
    const Var outcome = makeVariable(*var);
    std::vector<Expr> operands = made->operands;
    operands[0] = binary(Op::BitAnd, operands[0], declareBallot("present", mask, stmt.origin, out));
    out.push_back({Declare{var, literal(0, var->type)}, stmt.origin});
    out.push_back({If{mask,
                      {{Declare{outcome, withOperands(made, std::move(operands))}, stmt.origin},
                       {Assign{refTo(var), refTo(outcome)}, stmt.origin}},
                      {}},
                   stmt.origin});
    stale_.insert(var);
  }

  const Uniformity& uniformity_;
  VarSet stale_;              // variables that masked threads don't keep up
  std::vector<Expr> rivals_;  // the lanes in the other arm of each branch around, if that makes lanes cooperate too
};

}  // namespace

void convergeThreads(Kernel& kernel) {
  const Uniformity uniformity(kernel);
  const bool keepsMasks = kernel.signature.isDeviceFunction && !holdsBlockBarrier(kernel.body);
  forEachStmt(kernel.body, [&](const Stmt& stmt) {
    if (stmt.as<If>() && uniformity.onHeaderOf(stmt) == Agreement::None) refuseMeetingArms(*stmt.as<If>());
    if (stmt.as<Loop>() && keepsMasks) refuseShrinkingMasks(stmt);
  });
  if (!keepsMasks) Converger(uniformity).converge(std::exchange(kernel.body, {}), boolLiteral(true), kernel.body);
}

}  // namespace adgen
