#include "fast/last_trips.h"

#include <llvm/ADT/STLExtras.h>

#include "tree/collectives.h"
#include "tree/uses.h"

namespace adgen {
namespace {

// `unread` holds the variables that nothing reads from the end of the block on, if this is the last trip.
void skipFinalLoops(Block& block, VarSet unread, const Expr& hasNextTrip) {
  for (Stmt& stmt : llvm::reverse(block)) {
    const VarSet mentioned = mentionsOf(stmt);
    if (stmt.as<If>())
      for (Block* arm : blocksOf(stmt)) skipFinalLoops(*arm, unread, hasNextTrip);
    const auto hasEffect = [](const Stmt& inner) {
      return inner.as<Invoke>() || llvm::any_of(expressionsOf(inner), hasEffects);
    };
    if (stmt.as<Loop>() && !holdsCollective(stmt) && !anyStmt(stmt, hasEffect) &&
        std::ranges::includes(unread, writesOf(stmt), ByCreation{}))
      stmt = {If{hasNextTrip, {stmt}, {}}, stmt.origin};
    for (const Var& var : mentioned) unread.erase(var);
  }
}

}  // namespace

void shortenLastTrips(Block& body) {
  VarMap<std::size_t> lastUser;
  for (std::size_t i = 0; i < body.size(); ++i)
    for (const Var& var : mentionsOf(body[i])) lastUser[var] = i;
  VarSet declared;
  for (std::size_t i = 0; i < body.size(); ++i) {
    if (body[i].as<Declare>()) declared.insert(declaredBy(body[i]));
    for (Block* inner : blocksOf(body[i])) shortenLastTrips(*inner);
    auto* loop = body[i].as<Loop>();
    if (!loop || !loop->counter || !loop->counter->var->type->isSigned) continue;
    VarSet unread = writesOf(body[i]);
    std::erase_if(unread, [&](const Var& var) { return !declared.contains(var) || lastUser.at(var) > i; });
    const Counter& counter = *loop->counter;
    const Expr next =
        binary(counter.descends() ? Op::Subtract : Op::Add, refTo(counter.var), cast(counter.step, counter.var->type));
    if (!mayFault(next))
      skipFinalLoops(loop->body, unread, binary(counter.compare, cast(next, counter.end->type), counter.end));
  }
}

}  // namespace adgen
