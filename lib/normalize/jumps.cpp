// `if (c) return; rest` becomes `if (c) {} else { rest }`. Where the rest can't move into a branch, it is guarded by a
// flag. Every jump sets its flag, and tidying removes those that nothing reads.
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "normalize/normalize.h"
#include "support/limits.h"
#include "tree/walk.h"

namespace adgen {
namespace {

// The jumps that may be under way at the end of a statement.
struct Exit {
  LabelPtr label;
  Var flag;
  friend bool operator==(const Exit&, const Exit&) = default;
};
using Exits = std::vector<Exit>;

void merge(Exits& exits, const Exits& more) {
  for (const Exit& exit : more)
    if (!llvm::is_contained(exits, exit)) exits.push_back(exit);
}

Expr noneTaken(const Exits& exits, const Expr& others = boolLiteral(true)) {
  Expr none = boolLiteral(true);
  for (const Exit& exit : exits) none = binary(Op::And, none, unary(Op::Not, refTo(exit.flag)));
  return binary(Op::And, none, others);
}

bool alwaysJumps(const Block& block) {
  return llvm::any_of(block, [](const Stmt& stmt) {
    const auto* branch = stmt.as<If>();
    return stmt.as<Jump>() || (branch && alwaysJumps(branch->then) && alwaysJumps(branch->otherwise));
  });
}

Block takeFrom(Block& block, std::size_t first) {
  const auto start = block.begin() + static_cast<long>(first);
  Block rest(std::make_move_iterator(start), std::make_move_iterator(block.end()));
  block.erase(start, block.end());
  return rest;
}

class JumpRemover {
 public:
  Exits lower(Block& block) {
    const llvm::SaveAndRestore deeper(blockDepth_, blockDepth_ + 1);
    if (!block.empty()) refuseDeepNesting(block.front());
    Block out;
    Exits exits;
    for (std::size_t i = 0; i < block.size() && exits.empty(); ++i) {
      if (auto* branch = block[i].as<If>()) absorbRest(*branch, block, i + 1);
      if (block[i].as<Jump>()) takeFrom(block, i + 1);
      const OriginPtr origin = block[i].origin;
      exits = lower(std::move(block[i]), out);
      if (exits.empty() || i + 1 == block.size()) continue;
      If guard{noneTaken(exits), takeFrom(block, i + 1), {}};
      merge(exits, lower(guard.then));
      out.push_back({std::move(guard), origin});
    }
    block = std::move(out);
    return exits;
  }

 private:
  void refuseDeepNesting(const Stmt& stmt) const {
    if (loopDepth_ > limits::kLoopDepth)
      refuse(stmt.origin->location, "this lies within more than " + std::to_string(limits::kLoopDepth) + " loops",
             "join some of the loops into one");
    if (blockDepth_ > limits::kBlockDepth)
      refuse(stmt.origin->location,
             "this lies within more than " + std::to_string(limits::kBlockDepth) +
                 " branches, counting each 'case' and early exit before it as one",
             "move some of them into a helper that takes and returns numbers, or look the values up in a table");
  }

  // What follows a branch with one arm that always jumps belongs in the other arm.
  static void absorbRest(If& branch, Block& block, std::size_t next) {
    const bool thenJumps = alwaysJumps(branch.then), otherwiseJumps = alwaysJumps(branch.otherwise);
    if (!thenJumps && !otherwiseJumps) return;
    branch.isEarlyExit = thenJumps && branch.otherwise.empty();
    Block rest = takeFrom(block, next);
    if (thenJumps != otherwiseJumps) append(thenJumps ? branch.otherwise : branch.then, std::move(rest));
  }

  Exits lower(Stmt stmt, Block& out) {
    Exits exits;
    if (const auto* jump = stmt.as<Jump>()) {
      exits = {{jump->label, flagFor(jump->label)}};
      stmt.node = Assign{refTo(exits[0].flag), boolLiteral(true)};
    } else if (auto* scope = stmt.as<Scope>()) {
      return lowerScope(*scope, stmt.origin, out);
    } else if (auto* loop = stmt.as<Loop>()) {
      ++loopDepth_;
      exits = lower(loop->body);
      --loopDepth_;
      if (!exits.empty()) loop->condition = loop->condition ? noneTaken(exits, loop->condition) : noneTaken(exits);
    } else if (auto* branch = stmt.as<If>()) {
      lowerArm(*branch, true, exits);
      lowerArm(*branch, false, exits);
    }
    out.push_back(std::move(stmt));
    return exits;
  }

  void lowerArm(If& branch, bool outcome, Exits& exits) {
    Block& arm = outcome ? branch.then : branch.otherwise;
    const bool leaves = alwaysJumps(arm);
    const Exits found = lower(arm);
    if (leaves && found.size() == 1 && leavesLoop(found[0].label) && !branch.exitFlag) {
      branch.exitFlag = found[0].flag;
      branch.exitsWhen = outcome;
    }
    merge(exits, found);
  }

  Exits lowerScope(Scope& scope, const OriginPtr& origin, Block& out) {
    depthOf_[scope.label] = loopDepth_;
    Exits exits = lower(scope.body);
    for (const Exit& exit : exits)
      if (exit.label == scope.label) out.push_back({Declare{exit.flag, boolLiteral(false)}, origin});
    std::erase_if(exits, [&](const Exit& exit) { return exit.label == scope.label; });
    append(out, std::move(scope.body));
    return exits;
  }

  bool leavesLoop(const LabelPtr& label) const { return depthOf_.at(label) < loopDepth_; }

  // Each way out of a loop has a flag of its own, so that the reverse sweep can tell which was taken.
  Var flagFor(const LabelPtr& label) {
    if (leavesLoop(label)) return makeFlag(label->flagName);
    Var& shared = sharedFlags_[label];
    if (!shared) shared = makeFlag(label->flagName);
    return shared;
  }

  unsigned blockDepth_ = 0, loopDepth_ = 0;
  std::map<LabelPtr, unsigned> depthOf_;
  std::map<LabelPtr, Var> sharedFlags_;
};

}  // namespace

void removeJumps(Block& body) { JumpRemover().lower(body); }

}  // namespace adgen
