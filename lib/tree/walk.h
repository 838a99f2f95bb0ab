// Traversal and rewriting, written once for all passes.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SmallVector.h>

#include "tree/stmt.h"

namespace adgen {

// The expressions that stand in the statement itself, not in its blocks. A target comes last.
llvm::SmallVector<Expr*, 4> expressionsOf(Stmt& stmt);
llvm::SmallVector<Expr, 4> expressionsOf(const Stmt& stmt);
llvm::SmallVector<Block*, 2> blocksOf(Stmt& stmt);
llvm::SmallVector<const Block*, 2> blocksOf(const Stmt& stmt);
bool isCompound(const Stmt& stmt);

// The element or variable that an Assign, Accumulate or Consume changes, else null.
Expr targetOf(const Stmt& stmt);
// The variable that a Declare, a Consume or a counted loop introduces, else null.
Var declaredBy(const Stmt& stmt);

// Parents before children.
void forEachNode(const Expr& expr, llvm::function_ref<void(const Expr&)> visit);
bool anyNode(const Expr& expr, llvm::function_ref<bool(const Expr&)> test);
void forEachStmt(const Stmt& stmt, llvm::function_ref<void(const Stmt&)> visit);
void forEachStmt(const Block& block, llvm::function_ref<void(const Stmt&)> visit);
bool anyStmt(const Stmt& stmt, llvm::function_ref<bool(const Stmt&)> test);
bool anyStmt(const Block& block, llvm::function_ref<bool(const Stmt&)> test);
void forEachStmtIn(Block& block, llvm::function_ref<void(Stmt&)> visit);
// Every node of every expression, at any depth.
void forEachNode(const Block& block, llvm::function_ref<void(const Expr&)> visit);

// Rebuilds an expression from its leaves up. What `change` returns stands for the node.
Expr rewrite(const Expr& expr, llvm::function_ref<Expr(const Expr&)> change);
void rewrite(Block& block, llvm::function_ref<Expr(const Expr&)> change);
// Replaces each statement, children first, with what `expand` appends.
void expandEach(Block& block, llvm::function_ref<void(Stmt, Block&)> expand);

// Replaces variables by values. An array's replacement is another array, which takes over its indices.
using Substitution = VarMap<Expr>;
Expr substitute(const Expr& expr, const Substitution& values);
void substitute(Stmt& stmt, const Substitution& values);
void substitute(Block& block, const Substitution& values);

// A copy in which each declaration makes a variable of its own, and other variables are replaced by `values`.
Block cloned(const Block& block, Substitution values = {});

void append(Block& block, Block more);

}  // namespace adgen
