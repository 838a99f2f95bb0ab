// How an adjoint that the user supplies stands in the tree.
//
//   link = 0; tie = 0;
//   if (supplied) {
//     takeSeeds(seed, link);       seed = d_link
//     ... the user's code ...
//     pull(x[i], e);               d_x[i] += e
//     tie(tie, link);
//   }
//   ... the function, inactive ...
//   y[k] = Link(value, link[k]);
//
// To the analyses this is a branch that reads x[i] and makes each link depend on it, so activity and ownership come out
// as they would for any other code. Reversal leaves the branch out of the forward sweep. On the way back the stores
// hand their seeds to the links, and then the branch runs forwards, with the meanings on the right.
#pragma once

#include "tree/stmt.h"

namespace adgen {

// The condition of such a branch.
Expr suppliedCondition();
bool isSuppliedAdjoint(const Stmt& stmt);

// `pairs` alternate between a seed and its link.
Invoke takeSeeds(std::vector<Var> pairs);
Invoke pull(const Var& tie, const Expr& value, const Expr& term);
Invoke tieTo(const Var& tie, std::vector<Var> links);
// Makes `reason` the refusal if any of the variables, which may be whole arrays, turns out to be active.
Invoke mustBeConstant(const Var& tie, std::vector<Expr> variables, Diagnostic reason);
// The value, with the link's derivative.
Expr linked(const Expr& value, const Expr& link);

// Stands for what an element's adjoint holds, which the user's code may add to but not look at.
Expr adjointSoFar(const Expr& element);
bool isAdjointSoFar(const Expr& node);
// e, with its sign, if `value` is the adjoint so far of this element plus or minus e. Else null.
Expr termAddedTo(const Expr& element, const Expr& value);

}  // namespace adgen
