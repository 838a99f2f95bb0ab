// Arithmetic for derivative code. Unlike the builders in expr.h these treat zero as a symbol (0 * x is 0 whatever x
// holds), drop factors of one and gather signs, so they must not be applied to the author's own expressions.
#pragma once

#include "tree/expr.h"

namespace adgen {

Expr negated(const Expr& a);
Expr plus(const Expr& a, const Expr& b);
Expr minus(const Expr& a, const Expr& b);
Expr times(const Expr& a, const Expr& b);
Expr over(const Expr& a, const Expr& b);

// The magnitude of a negative literal or a negation, else null.
Expr withoutSign(const Expr& a);

}  // namespace adgen
