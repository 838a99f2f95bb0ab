// Passes that make a body shorter without changing what it computes. None accepts a Scope or a Jump, and none
// reorders the author's floating-point operations.
#pragma once

#include "tree/stmt.h"

namespace adgen {

// What a body is run for, beside the adjoints that it changes in memory or through references.
struct Results {
  bool stores = false;  // every store to memory
  VarSet variables;
};

// Puts in the adjoints that are known to be zero and the flags that are known, and drops what that makes pointless.
void foldKnownValues(Block& body);

// Removes every statement and initial value that no result depends on.
void removeDeadCode(Block& body, const Results& results);

// Moves declarations down to their first use, and into the branch or loop that alone uses them.
void narrowScopes(Block& body, const Results& results);

// Replaces adgen's own locals by their values: see Standing.
void inlineTemporaries(Block& body, const Results& results);

// Computes a repeated call or long expression once.
void shareSubexpressions(Block& body);

// The first four, until they find nothing more.
void tidy(Block& body, const Results& results);

}  // namespace adgen
