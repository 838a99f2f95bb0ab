// Values that are seen as another type, and floats that are rounded to a narrow one.
//
// No derivative passes through bits. But a float that is packed and taken out again is the same float, and the builders
// here see that, so data that only travels as `int4` or `char` keeps its derivative.
#pragma once

#include "tree/expr.h"

namespace adgen {

// The `whole` that consists of these values of type `piece`, lowest address first. A derivative that would have to
// pass through is refused at `at`.
Expr packBits(const TypePtr& whole, const TypePtr& piece, std::vector<Expr> pieces, const Location& at);
// The `piece` at this position in `value`, which is a `whole` and no smaller.
Expr pieceOf(const TypePtr& piece, const TypePtr& whole, const Expr& value, const Expr& position, const Location& at);
// A Pack or a Piece as these would build it now that its operands have changed; any other node as it is.
Expr refolded(const Expr& node);

// The nearest value of a narrow type, as a float, or the next in a `direction` such as "_rz". Its derivative is 1.
Expr roundedTo(const TypePtr& narrow, const Expr& value, const std::string& direction = "");

}  // namespace adgen
