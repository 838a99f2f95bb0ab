// How lanes share the atomics of a loop.
#pragma once

#include "tree/stmt.h"

namespace adgen {

// An element that neighbouring lanes add to on the same trip, and the local that has taken its place in the loop.
struct SharedElement {
  Expr element;  // in terms of the loop's counter
  Var sum;
  Var isReached;  // if its address may fault: a flag that the adds which run the same risks set. A ring has none
};

struct SharedAdds {
  Var counter;
  std::vector<SharedElement> elements;
  std::vector<Expr> keys;  // lanes that agree on these have the same elements
  Var hasTerms;            // a flag that the adds set; a ring has none
};

// For a loop that goes back through the trips on a list: the variable that holds the present one. Else null.
Var listedTripOf(const Loop& loop);

// The lanes make each trip together, those that have no part in it too, and then add up their terms.
Block runInStep(Stmt stmt, const SharedAdds& adds);

// A call of a support function that lanes make together, which must stay where it is.
Expr together(const std::string& function, std::vector<Expr> arguments, TypePtr type);
Block declareSums(const SharedAdds& adds, const OriginPtr& origin);
// The lanes that are here and agree on some values, in runs that also agree on the keys.
Expr peersBy(std::vector<Expr> agreed, std::vector<Expr> keys);
// A call for each type of float among the terms, which are pairs of an element and a value.
Block addTogether(const Expr& peers, const std::vector<std::pair<Expr, Expr>>& terms, const OriginPtr& origin);

}  // namespace adgen
