// A long loop that takes a few scalars to a few scalars needs no tape. Each trip works out its own Jacobian, a row from
// each run of its adjoint, and multiplies that onto the Jacobian so far. The loop's adjoint is then one small product.
#include <llvm/ADT/STLExtras.h>

#include "derive/reverser.h"
#include "tree/algebra.h"
#include "tree/collectives.h"
#include "tree/lists.h"
#include "tree/supplied.h"
#include "tree/uses.h"

namespace adgen {
namespace {

constexpr std::size_t kMostRows = 4, kMostEntries = 40;  // each entry is a register

Expr entryOf(const Var& jacobian, std::size_t row, std::size_t column) {
  return refTo(jacobian,
               {integerLiteral(static_cast<std::int64_t>(row)), integerLiteral(static_cast<std::int64_t>(column))});
}

// Appends a column for each other adjoint that a trip adds to. False if one of them isn't the same on every trip.
bool findColumns(const Block& back, const VarSet& changing, std::vector<Stmt>& columns) {
  const auto add = [&](const Expr& target, const Stmt* source) {
    if (llvm::none_of(columns, [&](const Stmt& column) { return equal(targetOf(column), target); }))
      columns.push_back({Accumulate{target, literal(0, target->type), source}});
  };
  for (const Var& var : writesOf(back)) {
    if (var->isMemory()) continue;
    if (var->isArray() || !var->isAdjoint) return false;
    add(refTo(var), nullptr);
  }
  return !anyStmt(back, [&](const Stmt& stmt) {
    const auto* accumulate = stmt.as<Accumulate>();
    if (!accumulate) return false;
    add(accumulate->target, accumulate->source);
    return llvm::any_of(accumulate->target->operands,
                        [&](const Expr& index) { return mentionsAny(index, changing) || mayFault(index); });
  });
}

// Takes each copy of the state as early as it can, and reads that in its place, so that the trip and its adjoint
// spell a value alike and can share what they compute from it.
Block withCopiesFirst(Block trip) {
  for (auto copy = trip.begin(); copy != trip.end(); ++copy) {
    const auto* declare = copy->as<Declare>();
    if (!declare || !declare->value || !isVariable(declare->value) || reassignedIn(trip).contains(declare->var))
      continue;
    const Var original = declare->value->var;
    const Substitution renamed = {{original, refTo(declare->var)}};
    auto place = copy;
    while (place != trip.begin() && !changedBy(place[-1]).contains(original)) substitute(*--place, renamed);
    std::rotate(place, copy, copy + 1);
  }
  return trip;
}

// Runs a trip's adjoint for a seed of one in column `row`, and returns the list of what it hands to each column.
Expr appendRow(Block back, const std::vector<Stmt>& columns, std::size_t row, const TypePtr& type,
               const OriginPtr& origin, Block& out) {
  Substitution own;
  std::vector<Expr> entries;
  for (const auto& [column, add] : llvm::enumerate(columns)) {
    const Expr target = targetOf(add);
    const Expr entry =
        refTo(makeVariable({.name = targetOf(columns[row])->var->name + "_by_" + target->var->name.substr(2),
                            .type = target->type,
                            .isAdjoint = true}));
    out.push_back({Declare{entry->var, literal(column == row ? 1 : 0, entry->type)}, origin});
    entries.push_back(cast(entry, type));
    if (isVariable(target)) own[target->var] = entry;
    forEachStmtIn(back, [&](Stmt& stmt) {
      if (const auto* accumulate = stmt.as<Accumulate>(); accumulate && equal(accumulate->target, target))
        stmt.node = Assign{entry, plus(entry, accumulate->value)};
    });
  }
  append(out, cloned(back, own));
  return braced(entries, opaqueType("adgen::Row"));
}

Stmt changeJacobian(const char* function, const Var& jacobian, std::vector<Expr> arguments, const OriginPtr& origin) {
  arguments.insert(arguments.begin(), refTo(jacobian));
  return {Invoke{call(function, std::move(arguments), intType(), true), {jacobian}}, origin};
}

// Testing each product for a zero would be slow, and a NaN stays once it is there. So the loop first runs without that.
void appendAttempts(Stmt loop, const Var& jacobian, const Expr& attempt, Block& out) {
  const OriginPtr origin = loop.origin;
  Block run;
  for (const Var& var : writesOf(loop)) {
    if (var == jacobian) continue;
    const Var start = makeLocal("first_" + var->name, var->type, Standing::Temporary);
    out.push_back({Declare{start, refTo(var)}, origin});
    run.push_back({Assign{refTo(var), refTo(start)}, origin});
  }
  run.push_back(changeJacobian("adgen::start_chain", jacobian, {}, origin));
  run.push_back(std::move(loop));
  const Expr isNeeded = binary(Op::Or, binary(Op::Equal, attempt, integerLiteral(0)),
                               call("adgen::has_nan", {refTo(jacobian)}, boolType()));
  out.push_back(
      {Loop{upTo(attempt->var, integerLiteral(2)), nullptr, {{If{isNeeded, std::move(run), {}}, origin}}, "unroll"},
       origin, false, "After a NaN, the second attempt takes zero times infinity to be zero."});
}

}  // namespace

std::optional<Reverser::Recording> Reverser::carryJacobian(const Stmt& stmt, Names names, Block& out) {
  const Loop& loop = *stmt.as<Loop>();
  Recording recording;
  for (const Var& var : writesOf(stmt)) {
    if (!var->isLocal() || var->isArray()) return std::nullopt;
    if (hasAdjoint(var)) recording.columns.push_back({Accumulate{adjointOf(refTo(var), {}), literal(0, var->type)}});
  }
  const std::size_t rows = recording.columns.size();
  const auto isInTheWay = [](const Stmt& inner) {
    return inner.as<Loop>() || isSuppliedAdjoint(inner) || holdsCollective(inner);
  };
  if (rows == 0 || rows > kMostRows || anyStmt(loop.body, isInTheWay) ||
      llvm::none_of(carriedBy(stmt), [&](const Var& var) { return hasAdjoint(var); }))
    return std::nullopt;

  Stmt forward{Loop{loop.counter, loop.condition, {}, loop.unroll}, stmt.origin, false,
               "The " + nameOfLoop(stmt) + ", carrying its Jacobian along."};
  if (auto& counter = forward.as<Loop>()->counter)
    names[loop.counter->var] = refTo(counter->var = makeVariable(*counter->var));
  substitute(forward, names);
  Sweep trip = sweepApart(loop.body, names);
  Block& body = forward.as<Loop>()->body = trip.forward;
  append(body, trip.back);
  if (!findColumns(trip.back, changedBy(forward), recording.columns) || rows * recording.columns.size() > kMostEntries)
    return std::nullopt;

  const bool isDouble =
      llvm::any_of(recording.columns, [](const Stmt& add) { return sameType(targetOf(add)->type, doubleType()); });
  const TypePtr& type = isDouble ? doubleType() : floatType();
  recording.jacobian = makeLocal("jacobian", arrayOf(arrayOf(type, recording.columns.size()), rows));
  out.push_back({Declare{recording.jacobian, literal(0, type)}, stmt.origin});
  body = withCopiesFirst(std::move(trip.forward));
  std::vector<Expr> lists;
  for (std::size_t row = 0; row < rows; ++row)
    lists.push_back(appendRow(trip.back, recording.columns, row, type, stmt.origin, body));
  const Expr attempt = refTo(makeLocal("attempt", intType())),
             isRetry = binary(Op::Greater, attempt, integerLiteral(0));
  body.push_back(changeJacobian("adgen::chain", recording.jacobian, {braced(lists, opaqueType("adgen::Row")), isRetry},
                                stmt.origin));
  // What an index is made of may have changed by the time that the Jacobian is applied.
  for (Stmt& column : recording.columns) {
    Expr& target = column.as<Accumulate>()->target;
    std::vector<Expr> indices;
    for (const Expr& index : target->operands) {
      indices.push_back(refTo(makeLocal("index", index->type, Standing::Temporary)));
      out.push_back({Declare{indices.back()->var, index}, stmt.origin});
    }
    target = refTo(target->var, std::move(indices));
  }
  appendAttempts(std::move(forward), recording.jacobian, attempt, out);
  methods_[recording.jacobian] = "The " + nameOfLoop(stmt) + " has no tape: its Jacobian is carried forwards.";
  return recording;
}

void Reverser::applyJacobian(const Stmt& stmt, const Recording& recording, Block& out) {
  const auto emit = [&](Block& block, decltype(Stmt::node) node) {
    block.push_back({std::move(node), stmt.origin, true});
  };
  const auto isNonZero = [](const Expr& value) { return binary(Op::NotEqual, value, literal(0, value->type)); };
  const std::size_t rows = recording.jacobian->type->length;
  std::vector<Expr> seeds, totals;
  for (const auto& [column, add] : llvm::enumerate(recording.columns)) {
    const Expr target = targetOf(add), zero = literal(0, target->type);
    totals.push_back(isVariable(target) ? target
                                        : refTo(makeAdjoint(target->var->name.substr(2) + "_total", target->type)));
    if (!isVariable(target)) emit(out, Declare{totals.back()->var, zero});
    if (column >= rows) continue;
    seeds.push_back(refTo(makeAdjoint("final_" + target->var->name.substr(2), target->type)));
    emit(out, Declare{seeds.back()->var, target});
    emit(out, Assign{target, zero});
  }
  // A row that isn't used may hold infinities, and an element that no trip read may not exist.
  for (const auto& [row, seed] : llvm::enumerate(seeds)) {
    If used{isNonZero(seed), {}, {}};
    for (const auto& [column, total] : llvm::enumerate(totals)) {
      const Expr entry = entryOf(recording.jacobian, row, column);
      If isRead{isVariable(targetOf(recording.columns[column])) ? boolLiteral(true) : isNonZero(entry), {}, {}};
      emit(isRead.then, Assign{total, plus(total, cast(times(cast(seed, entry->type), entry), total->type))});
      emit(used.then, std::move(isRead));
    }
    emit(out, std::move(used));
  }
  for (const auto& [add, total] : llvm::zip(recording.columns, totals)) {
    if (isVariable(targetOf(add))) continue;
    If touched{isNonZero(total), {}, {}};
    emit(touched.then, Accumulate{targetOf(add), total, add.as<Accumulate>()->source});
    emit(out, std::move(touched));
  }
}

}  // namespace adgen
