// Which variables a piece of the tree reads and writes.
#pragma once

#include "tree/walk.h"

namespace adgen {

void addReads(const Expr& expr, VarSet& reads);
VarSet readsOf(const Expr& expr);
// What the statement itself reads, its blocks aside. A target's indices count, the target does not.
void addOwnReads(const Stmt& stmt, VarSet& reads);
// What the statement itself assigns to. A declaration is no assignment.
llvm::SmallVector<Var, 2> ownWrites(const Stmt& stmt);

// Assigned within, and declared outside.
VarSet writesOf(const Stmt& stmt);
VarSet writesOf(const Block& block);
// Read or assigned within.
VarSet mentionsOf(const Stmt& stmt);
VarSet mentionsOf(const Block& block);

// Declared or assigned within, a loop's own counter included.
VarSet changedBy(const Stmt& stmt);
// Assigned anywhere within, wherever it is declared.
VarSet reassignedIn(const Block& block);

bool mentions(const Expr& expr, const Var& var);
bool mentionsAny(const Expr& expr, const VarSet& vars);
// Whether it reads only parameters, and so has one value in all threads.
bool isSameEverywhere(const Expr& value);
bool hasEffects(const Expr& expr);
// Whether it reads an element that another thread might change.
bool loadsFromMemory(const Expr& expr);
// Whether it indexes an array or divides integers by a variable, and so must stay behind its guards.
bool mayFault(const Expr& expr);
// Whether the block may read `var` before it has assigned all of it.
bool readsOnEntry(const Block& block, const Var& var);

// For `target = target + e` or `target - e`, perhaps in a wider type: e, with its sign. For a scalar,
// `fma(a, b, target)` counts too. Else null.
Expr incrementOf(const Assign& assign);

}  // namespace adgen
