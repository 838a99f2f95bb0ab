#include "plan/journals.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>

#include "analysis/roles.h"
#include "analysis/store_counts.h"
#include "tree/collectives.h"
#include "tree/host.h"
#include "tree/uses.h"

namespace adgen {
namespace {

// Locals and tapes that stand for a whole working copy, without being snapshots, hold a mark in its journal.
// Returns the marks, each with its working copy.
VarMap<Var> retypeMarks(Block& body, VarMap<const Stmt*>& saves) {
  const TypePtr markType = std::make_shared<const Type>(Type{.name = "adgen::Mark", .bytes = 16});
  Substitution retyped;
  VarMap<Var> marks;
  forEachStmt(body, [&](const Stmt& stmt) {
    const Expr value = valueOf(stmt);
    if (!value || !isVariable(value) || !value->var->isMemory() || !value->type->isPointer()) return;
    const Var var = targetOf(stmt) ? targetOf(stmt)->var : declaredBy(stmt);
    if (var->snapshotOf || retyped.contains(var)) return;
    Variable mark = *var;
    mark.type = var->isLocal() ? markType : pointerTo(markType);
    const Var& made = (retyped[var] = refTo(makeVariable(std::move(mark))))->var;
    saves[made] = saves.at(var);
    marks[made] = value->var;
  });
  substitute(body, retyped);
  forEachStmtIn(body, [&](Stmt& stmt) {
    if (auto* declare = stmt.as<Declare>(); declare && retyped.contains(declare->var))
      declare->var = retyped.at(declare->var)->var;
  });
  return marks;
}

// Keeps a journal of one working copy through each stretch of code in which a mark of it stands.
class JournalKeeper {
 public:
  JournalKeeper(const Var& primal, Var copy, const Argument* argument, VarMap<const Stmt*> marks, const Prover& prover,
                const TapePlanner& tapes, KernelParameters& parameters)
      : primal_(primal),
        copy_(std::move(copy)),
        argument_(argument),
        marks_(std::move(marks)),
        prover_(prover),
        tapes_(tapes),
        parameters_(parameters),
        stores_(only(prover.accesses().of(primal), [](const Access& access) { return access.writes(); })),
        hasRivals_(!copy_->isShared() && !prover.isOwned(stores_)),
        isByElement_(argument && !copy_->type->element->isArray() && suitsEntriesByElement()) {}

  bool needsStacks() const { return !isByElement_; }

  void keep(Block& block) {
    std::vector<VarSet> used;
    VarMap<std::size_t> lastUser;
    for (const Stmt& stmt : block) {
      VarSet& marks = used.emplace_back(mentionsOf(stmt));
      if (declaredBy(stmt)) marks.insert(declaredBy(stmt));
      std::erase_if(marks, [&](const Var& var) { return !marks_.contains(var); });
      for (const Var& mark : marks) lastUser[mark] = used.size() - 1;
    }
    Block out;
    for (std::size_t first = 0, end = 1; first < block.size(); first = end++) {
      Block stretch;
      VarSet standing;
      for (std::size_t i = first; i < end; ++i) {
        for (const Var& mark : used[i]) end = std::max(end, lastUser[mark] + 1);
        standing.merge(used[i]);
        stretch.push_back(std::move(block[i]));
      }
      if (stretch.size() > 1)
        keepThrough(stretch, standing);
      else if (!standing.empty())
        for (Block* inner : blocksOf(stretch.front())) keep(*inner);
      append(out, std::move(stretch));
    }
    block = std::move(out);
  }

 private:
  // A statement that stores no element twice can keep its entry at the element's own position. Rivals would take turns
  // at one entry, so they get stacks if those have a bound.
  bool suitsEntriesByElement() const {
    const auto isUnbounded = [&](const Access* store) {
      return llvm::any_of(store->loops(),
                          [&](const Stmt* loop) { return !prover_.accesses().factsOf(*loop).mostTrips; });
    };
    return llvm::none_of(stores_, [&](const Access* store) { return prover_.mayFollow(*store, *store); }) &&
           (!hasRivals_ || llvm::any_of(stores_, isUnbounded));
  }

  // A twin would list what the other has just stored as an element's old value.
  void stopTwins(Block& stretch, const OriginPtr& origin) const {
    const Expr why = textLiteral("the block has an axis that the kernel ignores; launch it with 1 there");
    for (const Expr& test : holdsBarrier(stretch) ? prover_.testsForTwins() : std::vector<Expr>{})
      stretch.insert(stretch.begin(),
                     {If{test, {}, {{Invoke{call("adgen::stop", {why}, intType(), true), {}}, origin}}}, origin});
  }

  void keepThrough(Block& stretch, const VarSet& standing) {
    std::vector<const Stmt*> marked;
    for (const Var& mark : standing) marked.push_back(marks_.at(mark));
    const OriginPtr& origin = marked.front()->origin;
    const StoreCounts counts(stores_, marked, prover_.accesses());
    const bool keepsFootprint = !isByElement_ && !counts.mostStores();
    const Expr elements = keepsFootprint ? countElements(counts, stretch, origin->location) : nullptr;
    rows_.clear();
    for (const Var& mark : keepsFootprint ? standing : VarSet{})
      rows_[mark] = addRows(mark->name + "_rows", copy_->scalarType()->name,
                            mark->isLocal() ? integerLiteral(1) : tapes_.slotsOf(*marks_.at(mark)), elements);

    journal_ = refTo(makeLocal(primal_->name + (keepsFootprint ? "_footprint" : "_journal"),
                               opaqueType(typeOf(keepsFootprint ? "Footprint" : "Journal"))));
    sites_ = 0;
    expandEach(stretch, [&](Stmt stmt, Block& out) { rewriteStmt(std::move(stmt), out); });
    const Expr start = keepsFootprint ? openFootprint(elements) : openJournal(counts, origin->location);
    if (keepsFootprint) stopTwins(stretch, origin);
    stretch.insert(stretch.begin(), {Declare{journal_->var, start}, origin});
  }

  std::string typeOf(const std::string& name) const { return "adgen::" + name + "<" + copy_->scalarType()->name + ">"; }

  Expr openJournal(const StoreCounts& counts, const Location& at) {
    const std::string entry = typeOf("JournalEntry");
    const Expr count = isByElement_ ? scaledSize(requireSize(*argument_, at, "to undo stores to it"), sites_)
                                    : prover_.accesses().atoms().hostExpr(*counts.mostStores());
    const RootPtr entries = parameters_.addWorkspace(copy_->name + "_undo", pointerTo(opaqueType(entry)),
                                                     (isByElement_ ? "room_for<" : "tape<") + entry + ">", {count});
    return call("adgen::open_journal", {refTo(makeExternal(entries, Storage::Parameter)), integerLiteral(sites_)},
                journal_->type);
  }

  Expr openFootprint(const Expr& elements) {
    return call("adgen::open_footprint",
                {addRows(copy_->name + "_undo", typeOf("FootprintEntry"), integerLiteral(1), elements)},
                journal_->type);
  }

  Expr addRows(const std::string& name, const std::string& entry, const Expr& count, const Expr& length) {
    return refTo(makeExternal(parameters_.addWorkspace(name, opaqueType("adgen::Rows<" + entry + ">"),
                                                       "rows<" + entry + ">", {count, length}),
                              Storage::Parameter));
  }

  // A thread puts back its whole footprint at once, so no other may store there meanwhile.
  Expr countElements(const StoreCounts& counts, const Block& stretch, const Location& at) const {
    const bool isOwn = llvm::none_of(counts.stores(), [](const Access* store) { return store->isAtomic(); }) &&
                       (!holdsBarrier(stretch) || prover_.isPrivate(counts.stores()));
    const std::optional<Polynomial> most = counts.mostElements();
    if (!most || !isOwn)
      refuse(at,
             "a loop whose length only the device knows overwrites elements of " +
                 quote(argument_ ? argument_->name : primal_->name) + " again and again, and adgen can't tell " +
                 (most ? "that each has one writer" : "how many"),
             "work on a local or __shared__ array and store it at the end, or bound the loop by a parameter");
    return prover_.accesses().atoms().hostExpr(*most);
  }

  // The arguments that follow a mark: where it saves the footprint, if one is kept.
  std::vector<Expr> withRow(std::vector<Expr> arguments, const Expr& mark) const {
    if (!rows_.empty())
      arguments.insert(arguments.end(),
                       {rows_.at(mark->var), mark->operands.empty() ? integerLiteral(0) : mark->operands[0]});
    return arguments;
  }

  bool isMark(const Expr& expr) const { return expr && expr->var && marks_.contains(expr->var); }

  void rewriteStmt(Stmt stmt, Block& out) {
    const auto invoke = [&](const std::string& function, std::vector<Expr> arguments) {
      arguments.insert(arguments.begin(), journal_);
      return Invoke{call("adgen::" + function, std::move(arguments), intType(), true), {journal_->var, copy_}};
    };
    const Expr target = stmt.as<Declare>() ? refTo(declaredBy(stmt)) : targetOf(stmt);
    const bool exchanges = hasRivals_ && rows_.empty();
    if (isMark(valueOf(stmt))) {
      stmt.node = invoke(exchanges ? "undo_stores</*kExchanges=*/true>" : "undo_stores",
                         withRow({valueOf(stmt)}, valueOf(stmt)));
    } else if (isMark(target)) {
      *expressionsOf(stmt).front() = call("adgen::mark", withRow({journal_}, target), target->type, true);
    } else if (stmt.as<Barrier>() && !prover_.needsNoBarriers(primal_)) {
      out.push_back({invoke("end_phase", {}), stmt.origin});
    } else if (target && target->var == copy_) {
      if (stmt.as<Assign>()->atomic && !copy_->isShared())
        refuse(stmt.origin->location,
               "the adjoint needs what " + quote(argument_->name) + " held before this atomic, which can't be undone",
               "sum into shared memory, or into an array that the kernel doesn't read beforehand");
      std::vector<Expr> arguments = {unary(Op::Address, target)};
      if (isByElement_) arguments.insert(arguments.end(), {target->operands[0], integerLiteral(sites_++)});
      if (exchanges) {
        arguments.push_back(cast(stmt.as<Assign>()->value, target->type));
        stmt = {invoke("store_and_log", std::move(arguments)), stmt.origin, false, "other threads may store it too"};
      } else {
        out.push_back(
            {invoke("log_store", std::move(arguments)), stmt.origin, false, "the adjoint needs the old value"});
      }
    }
    out.push_back(std::move(stmt));
  }

  Var primal_, copy_;
  const Argument* argument_;  // null for a shared array
  VarMap<const Stmt*> marks_;
  const Prover& prover_;
  const TapePlanner& tapes_;
  KernelParameters& parameters_;
  AccessList stores_;
  bool hasRivals_;  // threads may store one value to one element at once; a snapshot covers that if it is shared
  bool isByElement_;
  Expr journal_;
  VarMap<Expr> rows_;  // by mark, while a footprint is kept
  std::int64_t sites_ = 0;
};

}  // namespace

void keepJournals(AdjointKernel& adjoint, const Kernel& kernel, const ArrayPlan& arrays, const Prover& prover,
                  const TapePlanner& tapes, VarMap<const Stmt*>& saves, KernelParameters& parameters) {
  const VarMap<Var> copiesByMark = retypeMarks(adjoint.body, saves);
  for (const auto& [primal, copy] : arrays.workingCopies) {
    VarMap<const Stmt*> marks;
    for (const auto& [mark, marked] : copiesByMark)
      if (marked == copy->var) marks[mark] = saves.at(mark);
    if (marks.empty()) continue;
    JournalKeeper keeper(primal, copy->var, argumentOf(kernel, primal), std::move(marks), prover, tapes, parameters);
    keeper.keep(adjoint.body);
    adjoint.walksGrid = adjoint.walksGrid || keeper.needsStacks();
  }
}

}  // namespace adgen
