// Statements that threads run together.
#pragma once

#include "tree/stmt.h"

namespace adgen {

// The call, if the statement declares the result of one that threads make together. Else null.
Expr collectiveCallOf(const Stmt& stmt);
Collective collectiveOf(const Stmt& stmt);

// Whether the statement is or holds a barrier.
bool holdsBarrier(const Stmt& stmt);
bool holdsBarrier(const Block& block);
bool holdsBlockBarrier(const Block& block);  // not counting __syncwarp
// Whether it is or holds a barrier or a fence, after which any memory may have changed.
bool ordersMemory(const Stmt& stmt);
// Whether it is or holds a barrier, a shuffle or a vote.
bool holdsCollective(const Stmt& stmt);

// The mask that names every lane of a warp.
Expr allLanes();
Expr collectiveCall(std::string name, Collective kind, std::vector<Expr> arguments, TypePtr type,
                    std::string transpose = "");

}  // namespace adgen
