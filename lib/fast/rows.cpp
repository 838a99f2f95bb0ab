#include "fast/rows.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/spelling.h"
#include "analysis/uniformity.h"
#include "fast/atomics.h"
#include "tree/algebra.h"
#include "tree/collectives.h"
#include "tree/uses.h"

namespace adgen {
namespace {

constexpr std::array<std::int64_t, 5> kChoices = {4, 8, 16, 24, 32};
constexpr std::int64_t kUsualTrips = 8;
constexpr std::int64_t kMostRegisters = 192;  // in all rows

bool isSharedOut(const Stmt& stmt, const Uniformity& uniformity) {
  const auto* loop = stmt.as<Loop>();
  return loop && loop->counter && !loop->condition && !loop->counter->descends() && !isOne(loop->counter->step) &&
         uniformity.on(loop->counter->begin) == Agreement::None && !holdsCollective(stmt);
}

Block withSeedsAsLoads(Block body, const ArrayPlan& arrays) {
  forEachStmtIn(body, [&](Stmt& stmt) { stmt = withSeedAsLoad(std::move(stmt), arrays); });
  return body;
}

// The elements of one array that a thread meets, one on each trip of the row's loops.
struct Row {
  enum class Kind : std::uint8_t { Loaded, Summed, SummedOverRows };
  AccessList accesses;
  Kind kind = Kind::Loaded;
  Var values;
  const Stmt* anchor = nullptr;  // the loop that it is loaded before, or stored after
  Expr element;                  // in terms of the trip
  bool mayBeOthers = false;      // where the thread has added nothing, the element may belong to another
};

class RowHolder {
 public:
  RowHolder(const Kernel& kernel, AdjointKernel& adjoint, const ArrayPlan& arrays)
      : whole_(kernel.withBody(withSeedsAsLoads(adjoint.body, arrays))),
        accesses_(whole_, nullptr),
        adjoint_(adjoint),
        arrays_(arrays),
        trip_(refTo(makeLocal("trip", intType()))) {}

  bool run(KernelParameters& parameters) {
    findLoops();
    if (loops_.empty()) return false;
    findRows();
    std::int64_t registers = 0;
    for (const Row& row : rows_) registers += static_cast<std::int64_t>(row.element->type->bytes / floatType()->bytes);
    if (llvm::all_of(rows_, [](const Row& row) { return row.kind == Row::Kind::Loaded; }) ||
        registers * kChoices.front() > kMostRegisters)
      return false;

    const Polynomial& needed = accesses_.factsOf(*loops_.front()).mostTrips.value();
    Capacity capacity{
        parameters.claim("kTrips"),
        parameters.addHostValue(adjoint_, "row_trips", cast(accesses_.atoms().hostExpr(needed), offsetType()))};
    for (const std::int64_t trips : kChoices)
      if (trips * registers <= kMostRegisters && trips >= needed.constant().value_or(0) &&
          (capacity.choices.empty() || !needed.constant()))
        capacity.choices.push_back(trips);
    if (capacity.choices.empty()) return false;
    capacity.launchBounds = "adgen::threads_for(" + std::to_string(registers) + " * " + capacity.name + ")";
    trips_ = named(integerLiteral(kUsualTrips), capacity.name, /*isTemplateParameter=*/true);
    for (Row& row : rows_)
      row.values = makeVariable({.name = row.element->var->name + "_row",
                                 .type = arrayOf(row.element->type, kUsualTrips, capacity.name),
                                 .isAdjoint = row.kind != Row::Kind::Loaded});
    adjoint_.capacity = std::move(capacity);
    adjoint_.body = rebuild(whole_.body);
    for (const Row& row : rows_)
      if (row.kind == Row::Kind::SummedOverRows) sumOverRows(row);
    adjoint_.explain("A thread keeps its part of a row, " + trips_->spelling + " elements at most, in registers.");
    return true;
  }

 private:
  // Those of the shape that the most adds are in.
  void findLoops() {
    const Uniformity uniformity(whole_);
    std::map<AtomId, std::vector<const Stmt*>> byDigit;
    std::map<AtomId, int> adds;
    forEachStmt(whole_.body, [&](const Stmt& stmt) {
      if (!isSharedOut(stmt, uniformity)) return;
      const LoopFacts& facts = accesses_.factsOf(stmt);
      const auto isOfGrid = [](AtomId id) {
        return id >= Atoms::idOf(Builtin::BlockIdx, 0) && Atoms::isThreadPosition(id);
      };
      if (!facts.mostTrips || facts.trip != Atoms::valueOf(facts.digit) ||
          llvm::any_of(facts.counter.atoms(), isOfGrid))
        return;
      // The spare trips form their counters too, which a huge step would overflow.
      const Polynomial& step = accesses_.atoms()[facts.digit].step;
      if (!llvm::all_of(step.atoms(), [&](AtomId id) {
            return accesses_.atoms()[id].isPositive || !accesses_.atoms()[id].operands.empty();
          }))
        return;
      byDigit[facts.digit].push_back(&stmt);
      forEachStmt(stmt, [&](const Stmt& inner) { adds[facts.digit] += inner.as<Accumulate>() != nullptr; });
    });
    if (adds.empty()) return;
    digit_ = std::ranges::max_element(adds, {}, [](const auto& entry) { return entry.second; })->first;
    loops_ = byDigit[digit_];
  }

  static const Stmt* loopOf(const Access& access) { return access.loops().back(); }

  static std::vector<Nesting> aroundLoopOf(const Access& access) {
    return {access.around.begin(), std::ranges::find(access.around, loopOf(access), &Nesting::owner)};
  }

  static std::vector<const Stmt*> outerLoopsOf(const Access& access) {
    std::vector<const Stmt*> loops = access.loops();
    loops.pop_back();
    return loops;
  }

  // Whether `b` holds wherever `a` does.
  static bool implies(const Facts& a, const Facts& b) { return without(b, a).empty(); }

  // Whether the access is made on every trip of its loop, whenever `loop` runs.
  bool isCertainWith(const Access& access, const Stmt& loop) const {
    Facts known = accesses_.factsAt(loop);
    llvm::append_range(known, accesses_.factsOf(loop).inside);
    return implies(known, access.facts);
  }

  void findRows() {
    const VarSet written = reassignedIn(whole_.body);
    for (const auto& [array, all] : accesses_.byArray()) {
      const bool isInput = arrays_.byAdjoint.contains(array) && arrays_.byAdjoint.at(array).argument.role == Role::In;
      if (!array->isMemory() || array->isShared() || !array->scalarType()->isFloat() ||
          (written.contains(array) ? !isInput : arrays_.mayBeNull(array)))
        continue;
      std::map<std::pair<Polynomial, std::vector<const Stmt*>>, AccessList> groups;
      std::vector<const AccessList*> ordered;
      for (const Access* access : all) {
        if (access->loops().empty() || !llvm::is_contained(loops_, loopOf(*access)) || access->subscripts.size() != 1 ||
            !access->index.atoms().contains(digit_))
          continue;
        AccessList& group = groups[{access->index, outerLoopsOf(*access)}];
        if (group.empty()) ordered.push_back(&group);
        group.push_back(access);
      }
      for (const AccessList* group : ordered)
        if (Row row{*group}; written.contains(array) ? planSum(row) : planLoad(row)) rows_.push_back(std::move(row));
    }
  }

  bool isSameInAllRows(const Polynomial& value) const {
    return llvm::all_of(value.atoms(), [&](AtomId id) {
      const Atom& atom = accesses_.atoms()[id];
      const auto isOfGrid = [](const Expr& node) {
        return node->var && node->var->root == builtin(Builtin::GridDim, 0)->root;
      };
      if (atom.host) return !anyNode(atom.host, isOfGrid);
      const auto isSame = [&](const Polynomial& operand) { return isSameInAllRows(operand); };
      return id == digit_ || id < kAxes ||
             (atom.node && atom.node->is(ExprKind::Binary) && !mayFault(atom.node) &&
              llvm::all_of(atom.operands, isSame));
    });
  }

  // The row's element, as it is spelled beside the loop that `beside` is in, or anywhere.
  bool spell(Row& row, const Access* beside) const {
    const Access& first = *row.accesses.front();
    Speller speller(whole_, accesses_);
    if (beside) speller.enter(aroundLoopOf(*beside), *loopOf(*beside));
    // With the trip's part apart, the compiler needs no register for each element's address.
    std::optional<LinearForm> form = linearIn(first.index, [&](AtomId id) { return id == digit_; });
    const TypePtr& type = first.ref->operands[0]->type;
    const Expr start = form ? speller.spell(form->base, type) : nullptr;
    const Expr stride = form ? speller.spell(form->coefficients[digit_], type) : nullptr;
    if (!start || !stride) return false;
    row.element = refTo(first.ref->var, {binary(Op::Add, start, binary(Op::Multiply, cast(trip_, type), stride))});
    row.anchor = beside ? loopOf(*beside) : nullptr;
    return true;
  }

  // It is loaded before the first loop that runs whenever it is used, and only where it is sure to be used.
  bool planLoad(Row& row) const {
    const Access& first = *row.accesses.front();
    if (isSameInAllRows(first.index)) return false;  // the cache has it
    const Access* earliest = &first;
    for (const auto& [array, all] : accesses_.byArray())
      for (const Access* access : all)
        if (access->order < earliest->order && !access->loops().empty() &&
            llvm::is_contained(loops_, loopOf(*access)) && outerLoopsOf(*access) == outerLoopsOf(first))
          earliest = access;
    const std::array places = {earliest, &first};
    return llvm::any_of(places, [&](const Access* place) {
      const Stmt& loop = *loopOf(*place);
      return llvm::any_of(row.accesses, [&](const Access* load) { return isCertainWith(*load, loop); }) &&
             llvm::all_of(row.accesses,
                          [&](const Access* load) { return implies(load->facts, accesses_.factsAt(loop)); }) &&
             spell(row, place);
    });
  }

  // It is stored after the last loop that adds to it, which must run whenever the others do.
  bool planSum(Row& row) const {
    const Access& last = *row.accesses.back();
    row.kind = isSameInAllRows(last.index) && !last.ref->var->storedAs ? Row::Kind::SummedOverRows : Row::Kind::Summed;
    if (row.kind == Row::Kind::SummedOverRows) return spell(row, nullptr);
    const Stmt& loop = *loopOf(last);
    const Var& primal = arrays_.byAdjoint.at(last.ref->var).primal;
    const auto exists = [&](const Access* access) {
      return access->index == last.index && isCertainWith(*access, loop);
    };
    row.mayBeOthers = llvm::none_of(row.accesses, exists);
    return loopOf(*row.accesses.front()) != &loop && (!row.mayBeOthers || llvm::any_of(accesses_.of(primal), exists)) &&
           llvm::all_of(row.accesses,
                        [&](const Access* add) { return implies(add->facts, accesses_.factsAt(loop)); }) &&
           spell(row, &last);
  }

  // The statement that the row is declared before: that which holds its first loop, in the block that holds them all.
  const Stmt* declarationPlaceOf(const Row& row) const {
    const auto holdsAnchor = [&](const Stmt& stmt) {
      return anyStmt(stmt, [&](const Stmt& inner) { return &inner == row.anchor; });
    };
    const Block* block = &whole_.body;
    for (const Nesting& nesting : aroundLoopOf(*row.accesses.front()))
      if (llvm::any_of(*nesting.block, holdsAnchor) &&
          llvm::all_of(row.accesses, [&](const Access* access) { return llvm::is_contained(access->around, nesting); }))
        block = nesting.block;
    return &*llvm::find_if(*block,
                           [&](const Stmt& stmt) { return holdsAnchor(stmt) || row.accesses.front()->isInside(stmt); });
  }

  // An unrolled loop with the trips of `model`, in which `body` sees the trip and the model's counter.
  Stmt overTrips(const Stmt& model, Block body) const {
    const Counter& counter = model.as<Loop>()->counter.value();
    const TypePtr& type = counter.var->type;
    const Expr place =
        binary(Op::Add, counter.begin, binary(Op::Multiply, cast(trip_, type), cast(counter.step, type)));
    const Expr isInRow = binary(counter.compare, cast(refTo(counter.var), counter.end->type), counter.end);
    const Block trip = {{Declare{counter.var, place}, model.origin}, {If{isInRow, std::move(body), {}}, model.origin}};
    return cloned({{Loop{upTo(trip_->var, trips_), nullptr, trip, "unroll"}, model.origin}}).front();
  }

  Stmt rebuild(const Stmt& original) const {
    Stmt stmt = original;
    for (const auto& [copy, inner] : llvm::zip(blocksOf(stmt), blocksOf(original))) *copy = rebuild(*inner);
    const auto held = [&](const Expr& node) {
      for (const Row& row : rows_)
        for (const Access* access : row.accesses)
          if (access->stmt == &original && equal(access->ref, node)) return refTo(row.values, {trip_});
      return node;
    };
    for (Expr* expr : expressionsOf(stmt)) *expr = rewrite(*expr, held);
    if (const auto* add = stmt.as<Accumulate>(); add && add->target->var->isLocal())
      stmt.node = Assign{Expr(add->target), plus(add->target, add->value)};
    return llvm::is_contained(loops_, &original) ? overTrips(original, std::move(stmt.as<Loop>()->body)) : stmt;
  }

  Block rebuild(const Block& block) const {
    Block out;
    for (const Stmt& stmt : block) {
      Block loads, stores;
      for (const Row& row : rows_) {
        const Expr held = refTo(row.values, {trip_});
        if (row.anchor && declarationPlaceOf(row) == &stmt)
          out.push_back({Declare{row.values, literal(0, held->type)}, stmt.origin});
        if (row.anchor == &stmt && row.kind == Row::Kind::Loaded)
          loads.push_back({Assign{held, row.element}, stmt.origin});
        if (row.anchor != &stmt || row.kind != Row::Kind::Summed) continue;
        const Stmt add{Accumulate{row.element, held, row.accesses.back()->stmt->as<Accumulate>()->source}, stmt.origin};
        const Expr hasTerms = binary(Op::NotEqual, held, literal(0, held->type));
        stores.push_back(row.mayBeOthers ? Stmt{If{hasTerms, {add}, {}}, stmt.origin} : add);
      }
      if (!loads.empty()) out.push_back(overTrips(stmt, std::move(loads)));
      out.push_back(rebuild(stmt));
      if (!stores.empty()) out.push_back(overTrips(stmt, std::move(stores)));
    }
    return out;
  }

  void sumOverRows(const Row& row) {
    const OriginPtr& origin = row.accesses.front()->stmt->origin;
    const Expr sum = refTo(row.values, {trip_});
    const Stmt add{atomicAdd(row.element, sum), origin, false,
                   "all rows share it: one atomic for all that this thread took"};
    const Expr isWanted = arrays_.mayBeNull(row.element->var) ? isPassed(row.element->var) : boolLiteral(true);
    const Stmt guarded{If{binary(Op::And, isWanted, binary(Op::NotEqual, sum, literal(0, sum->type))), {add}, {}},
                       origin};
    adjoint_.prologue.push_back({Declare{row.values, literal(0, sum->type)}, origin});
    append(adjoint_.epilogue, cloned({{Loop{upTo(trip_->var, trips_), nullptr, {guarded}, "unroll"}, origin}}));
  }

  const Kernel whole_;  // with the adjoint's body
  const Accesses accesses_;
  AdjointKernel& adjoint_;
  const ArrayPlan& arrays_;
  Expr trip_, trips_;
  AtomId digit_ = 0;
  std::vector<const Stmt*> loops_;
  std::vector<Row> rows_;
};

}  // namespace

bool mayHoldRows(const Kernel& kernel) {
  const Uniformity uniformity(kernel);
  return anyStmt(kernel.body, [&](const Stmt& stmt) { return isSharedOut(stmt, uniformity); });
}

bool holdRows(const Kernel& kernel, AdjointKernel& adjoint, const ArrayPlan& arrays, KernelParameters& parameters) {
  // The saved copies of a journal or a snapshot are known by their variables, which unrolling would replace.
  const auto isSavedCopy = [](const Var& var) { return var->isLocal() && var->type->isPointer(); };
  return llvm::none_of(mentionsOf(adjoint.body), isSavedCopy) && RowHolder(kernel, adjoint, arrays).run(parameters);
}

}  // namespace adgen
