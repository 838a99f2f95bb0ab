#include "tidy/tidy.h"
#include "tree/uses.h"

namespace adgen {
namespace {

bool isMovable(const Stmt& stmt, const Results& results) {
  const auto* declare = stmt.as<Declare>();
  return declare && (!declare->value || isZero(declare->value)) && !results.variables.contains(declare->var);
}

// True if the declaration, whose variable no later statement uses, could move into the blocks of `user`.
bool moveInside(const Stmt& declaration, Stmt& user) {
  const Var var = declaredBy(declaration);
  VarSet header;
  addOwnReads(user, header);
  if (!isCompound(user) || header.contains(var)) return false;
  if (const auto* loop = user.as<Loop>(); loop && readsOnEntry(loop->body, var)) return false;
  for (Block* inner : blocksOf(user)) inner->insert(inner->begin(), declaration);
  return true;
}

bool mergeWithAssignment(const Var& var, Stmt& user) {
  const auto* assign = user.as<Assign>();
  if (!assign || assign->target->var != var || !isVariable(assign->target) || mentions(assign->value, var))
    return false;
  user.node = Declare{var, Expr(assign->value)};
  return true;
}

void narrow(Block& block, const Results& results) {
  std::vector<VarSet> mentioned;
  VarMap<std::size_t> lastUser;
  for (const Stmt& stmt : block) {
    mentioned.push_back(mentionsOf(stmt));
    for (const Var& var : mentioned.back()) lastUser[var] = mentioned.size() - 1;
  }
  VarMap<Stmt> waiting;
  Block out;
  for (std::size_t i = 0; i < block.size(); ++i) {
    Stmt& stmt = block[i];
    if (isMovable(stmt, results)) {
      waiting.emplace(declaredBy(stmt), stmt);
      continue;
    }
    for (const Var& var : mentioned[i]) {
      const auto entry = waiting.extract(var);
      if (!entry || mergeWithAssignment(var, stmt) || (lastUser[var] == i && moveInside(entry.mapped(), stmt)))
        continue;
      out.push_back({std::move(entry.mapped().node), stmt.cited ? stmt.origin : entry.mapped().origin, stmt.cited,
                     entry.mapped().note});
    }
    for (Block* inner : blocksOf(stmt)) narrow(*inner, results);
    out.push_back(std::move(stmt));
  }
  block = std::move(out);
}

}  // namespace

void narrowScopes(Block& body, const Results& results) { narrow(body, results); }

}  // namespace adgen
