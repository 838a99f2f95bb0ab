// The box is read off the kernel's spine: the declarations, guards and loops that all of its work stands inside.
#include "fast/box.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/prover.h"
#include "tidy/tidy.h"
#include "tree/collectives.h"
#include "tree/uses.h"

namespace adgen {
namespace {

constexpr std::int64_t kLargestFirst = 1024;
constexpr unsigned kLoopRank = 2 * kAxes;

// Values that threads have for their position: each of `count` numbers from `first` on, once.
struct Position {
  std::set<AtomId> atoms;
  std::int64_t first = 0;
  Polynomial count;
  Polynomial width, widthTaken;  // of a block, and what the kernel takes that to be
};

struct Axis {
  Var var;
  Polynomial value;
  std::int64_t first = 0;
  std::optional<Polynomial> end, reach;  // where guards stop it, and where the launch does
  unsigned rank = 0;                     // the lower, the closer neighbouring values lie in the launch
};

Polynomial extentOf(AtomId position) { return Atoms::valueOf(position + Atoms::idOf(Builtin::BlockDim, 0)); }

std::optional<Position> positionOf(const Polynomial& value) {
  const std::optional<LinearForm> form = linearIn(value, Atoms::isThreadPosition);
  const std::int64_t first = form ? form->base.constant().value_or(-1) : -1;
  if (first < 0 || first > kLargestFirst || form->coefficients.empty()) return std::nullopt;
  const auto& [inner, unit] = *form->coefficients.begin();
  const auto& [outer, width] = *form->coefficients.rbegin();
  if (unit != 1 || form->coefficients.size() > 2) return std::nullopt;
  if (inner == outer) return Position{{inner}, first, extentOf(inner)};
  const AtomId firstBlock = Atoms::idOf(Builtin::BlockIdx, 0);
  if (inner >= firstBlock || outer < firstBlock || (width != extentOf(inner) && !width.constant())) return std::nullopt;
  return Position{{inner, outer}, first, width * extentOf(outer), extentOf(inner), width};
}

class BoxFinder {
 public:
  BoxFinder(const Kernel& kernel, Assumptions& assumptions)
      : kernel_(kernel), accesses_(kernel, &assumptions), prover_(accesses_, &assumptions), atoms_(accesses_.atoms()) {}

  std::optional<Kernel> run() {
    findSpine(kernel_.body);
    for (const std::size_t parts : {2, 1})
      for (const Declare* declare : declarations_)
        if (const auto value = accesses_.valueOf(declare->value)) claim(declare->var, *value, parts);
    claimTheRest();
    Kernel boxed = kernel_;
    boxed.body = rebuild(kernel_.body);
    if (axes_.empty() || axes_.size() > kAxes) return std::nullopt;

    std::ranges::sort(axes_, {}, [&](const Axis& axis) { return std::pair(!isContiguous(axis), axis.rank); });
    Substitution coordinates;
    for (const Axis& axis : axes_) {
      if (axis.end && axis.reach && !atoms_.requireAtMost(*axis.end, *axis.reach)) return std::nullopt;
      const std::string name = axis.var->isLocal() ? axis.var->name : axis.var->name + "_" + axis.var->path.substr(1);
      const Var var = makeExternal(std::make_shared<const Root>(Root{name, axis.var->type}), Storage::Builtin);
      coordinates[axis.var] = refTo(var);
      boxed.box.push_back({var, axis.first, atoms_.hostExpr(axis.end ? *axis.end : axis.reach.value())});
    }
    substitute(boxed.body, coordinates);
    tidy(boxed.body, {.stores = true});
    const auto readsLaunch = [](const Var& var) { return var->storage == Storage::Builtin && !var->path.empty(); };
    return llvm::any_of(mentionsOf(boxed.body), readsLaunch) ? std::nullopt : std::optional(std::move(boxed));
  }

 private:
  static bool isWholeNumber(const Var& var) {
    return var->type->isInteger() && var->type->bytes >= intType()->bytes && !var->type->isEnum;
  }

  void findSpine(const Block& block) {
    const VarSet reassigned = reassignedIn(block);
    for (const Stmt& stmt : block) {
      if (const auto* declare = stmt.as<Declare>(); declare && !(declare->value && hasEffects(declare->value))) {
        if (declare->value && isWholeNumber(declare->var) && !reassigned.contains(declare->var))
          declarations_.push_back(declare);
        addOwnReads(stmt, readAbove_);
        continue;
      }
      const auto* branch = stmt.as<If>();
      const bool isGuard = branch && (branch->then.empty() || branch->otherwise.empty());
      if (&stmt != &block.back() || !(isGuard || (stmt.as<Loop>() && claimLoop(stmt)))) return;
      spine_.insert(&stmt);
      addOwnReads(stmt, readAbove_);
      return findSpine(!branch ? stmt.as<Loop>()->body : branch->then.empty() ? branch->otherwise : branch->then);
    }
  }

  bool areTripsIndependent(const Stmt& loop) const {
    return llvm::all_of(writesOf(loop), [&](const Var& var) {
      const AccessList& all = accesses_.of(var);
      return var->isMemory() && !readAbove_.contains(var) &&
             (llvm::all_of(all, std::mem_fn(&Access::isAtomic)) || prover_.areTripsApart(loop, all));
    });
  }

  bool isFree(const Position& position) const {
    return llvm::none_of(position.atoms, [&](AtomId id) { return claimed_.contains(id); });
  }

  // A loop that strides by as many threads as start it, or one that every thread runs alike.
  bool claimLoop(const Stmt& stmt) {
    const Loop& loop = *stmt.as<Loop>();
    if (!loop.counter || loop.condition || loop.counter->descends() || !isWholeNumber(loop.counter->var)) return false;
    const auto begin = accesses_.valueOf(loop.counter->begin), end = accesses_.valueOf(loop.counter->end),
               step = accesses_.valueOf(loop.counter->step);
    if (!begin || !end || !step || !atoms_.isOnHost(*end)) return false;
    const std::optional<Position> position = positionOf(*begin);
    const std::int64_t first = position ? position->first : begin->constant().value_or(-1);
    if (first < 0 || first > kLargestFirst || (position ? !isFree(*position) : *step != 1 || end->constant()))
      return false;
    if (!areTripsIndependent(stmt)) return false;
    if (position &&
        !(atoms_.requireEqual(position->width, position->widthTaken) && atoms_.requireEqual(position->count, *step)))
      return false;
    if (position) claimed_.insert(position->atoms.begin(), position->atoms.end());
    axes_.push_back({loop.counter->var, accesses_.factsOf(stmt).counter, first, *end + loop.counter->isInclusive(),
                     std::nullopt, position ? *position->atoms.begin() : kLoopRank + kAxes - unsigned(axes_.size())});
    return true;
  }

  void claim(const Var& var, const Polynomial& value, std::size_t parts) {
    const std::optional<Position> position = positionOf(value);
    if (!position || position->atoms.size() != parts || !isFree(*position) ||
        !atoms_.requireEqual(position->width, position->widthTaken))
      return;
    claimed_.insert(position->atoms.begin(), position->atoms.end());
    axes_.push_back(
        {var, value, position->first, std::nullopt, position->count + position->first, *position->atoms.begin()});
  }

  // A position that has no variable is an axis as it stands, and one that the kernel ignores must be zero.
  void claimTheRest() {
    for (const Builtin which : {Builtin::ThreadIdx, Builtin::BlockIdx})
      for (unsigned axis = 0; axis < kAxes; ++axis) {
        const AtomId id = Atoms::idOf(which, axis);
        if (accesses_.usesPosition(id))
          claim(builtin(which, axis), Atoms::valueOf(id), 1);
        else
          atoms_.requireEqual(extentOf(id), 1);
      }
  }

  bool absorb(const Polynomial& fact) {
    for (Axis& axis : axes_) {
      if (const auto first = (axis.value - fact).constant(); first && *first <= kLargestFirst) {
        axis.first = std::max(axis.first, *first);
        return true;
      }
      if (const Polynomial end = fact + axis.value + 1; atoms_.isOnHost(end)) {
        axis.end = axis.end ? atoms_.least(*axis.end, end) : end;
        return true;
      }
    }
    return false;
  }

  // What is left to test of a condition's having this outcome, once the box has taken its bounds from it.
  Expr absorb(const Expr& condition, bool outcome) {
    if (condition->is(Op::Not)) return absorb(condition->operands[0], !outcome);
    if (condition->is(outcome ? Op::And : Op::Or)) {
      const Expr left = absorb(condition->operands[0], outcome);
      return binary(Op::And, left, absorb(condition->operands[1], outcome));
    }
    const std::optional<Polynomial> value = accesses_.valueOf(condition);
    if (value && llvm::all_of(factsOf(atoms_, *value, outcome), [&](const Polynomial& fact) { return absorb(fact); }))
      return boolLiteral(true);
    return outcome ? condition : unary(Op::Not, condition);
  }

  Block rebuild(const Block& block) {
    Block out;
    for (const Stmt& stmt : block) {
      if (!spine_.contains(&stmt)) {
        if (!stmt.as<Declare>() ||
            !llvm::is_contained(llvm::map_range(axes_, std::mem_fn(&Axis::var)), declaredBy(stmt)))
          out.push_back(stmt);
      } else if (const auto* branch = stmt.as<If>()) {
        const Expr rest = absorb(branch->condition, !branch->then.empty());
        out.push_back({If{rest, rebuild(branch->then.empty() ? branch->otherwise : branch->then), {}}, stmt.origin});
      } else {
        append(out, rebuild(stmt.as<Loop>()->body));
      }
    }
    return out;
  }

  // Whether neighbours along the axis store next to each other.
  bool isContiguous(const Axis& axis) const {
    return llvm::any_of(accesses_.byArray(), [&](const auto& entry) {
      return entry.first->isMemory() && llvm::any_of(entry.second, [&](const Access* access) {
               const std::set<AtomId> rest = (access->index - axis.value).atoms();
               return access->writes() && llvm::none_of(axis.value.atoms(), [&](AtomId id) {
                        return !atoms_[id].host && rest.contains(id);
                      });
             });
    });
  }

  const Kernel& kernel_;
  const Accesses accesses_;
  const Prover prover_;
  Atoms& atoms_;
  std::set<const Stmt*> spine_;
  std::vector<const Declare*> declarations_;
  VarSet readAbove_;
  std::set<AtomId> claimed_;
  std::vector<Axis> axes_;
};

}  // namespace

std::optional<Kernel> asBox(const Kernel& kernel, Assumptions& assumptions) {
  const auto readsPosition = [](const Stmt& stmt) {
    return stmt.as<Invoke>() && stmt.as<Invoke>()->call->callee->readsPosition;
  };
  if (llvm::any_of(kernel.body, holdsCollective) || anyStmt(kernel.body, readsPosition) ||
      llvm::any_of(mentionsOf(kernel.body), std::mem_fn(&Variable::isShared)))
    return std::nullopt;
  std::optional<Kernel> boxed = BoxFinder(kernel, assumptions).run();
  if (boxed) splitCoordinates(*boxed, assumptions);
  return boxed;
}

std::optional<Affine> affineIn(const std::vector<Coordinate>& box, const Polynomial& index, const Atoms& atoms) {
  std::optional<LinearForm> form = linearIn(index, [&](AtomId id) { return !atoms[id].host; });
  if (!form) return std::nullopt;
  Affine affine{form->base, {}};
  for (unsigned axis = 0; axis < box.size(); ++axis)
    affine.strides.push_back(form->coefficients[Atoms::idOf(Builtin::ThreadIdx, axis)]);
  return form->coefficients.size() == box.size() ? std::optional(affine) : std::nullopt;
}

}  // namespace adgen
