// Passes that bring a body into the form that reverses cleanly.
#pragma once

#include "analysis/prover.h"
#include "tidy/tidy.h"

namespace adgen {

// Names the parts of very tall expressions, whose derivatives would otherwise grow with the square of their length.
void splitTallExpressions(Block& body);

// Gives a Counter to each loop that halves or doubles an integer, as reductions and scans do. Runs before the next.
void recognizeHalving(Block& body);

// Gives a Counter to each other loop that steps an integer towards a fixed limit. Runs before jumps are removed.
void recognizeCounters(Block& body);

// Turns each Jump into nesting, or into a flag that later statements and loop conditions test.
void removeJumps(Block& body);

// Gives each variable that carries the bits of floats, as an int4 does for a wide load, those floats beside it.
void unpackCarriers(Block& body, const Results& results);

// A conversion to an integer ends a derivative. One whose result becomes a float's mantissa, as in a fast `exp`, or a
// term of a fixed-point sum, is meant to be smooth, so it becomes a call whose derivative is unknown.
void markSmoothConversions(Block& body);

// Gives each small local array whose indices are all constants a variable for each element. False if there is none.
bool splitSmallArrays(Block& body);

// Each type of carved shared memory has an array of its own, which is right only if no element is read as another type
// than it was stored as. Unless the types are proved to lie apart, has each read test that on the device.
void guardCarvedMemory(Kernel& kernel, Assumptions* assumptions);

// Makes two lanes that take the maximum or minimum of each other's values choose alike in a tie.
void breakTiesAlike(Block& body);

// Makes every thread of a block reach every barrier, shuffle and vote: those that the source would have sent another
// way, or ended, go along and do nothing. Each __syncwarp becomes a __syncthreads. A __device__ function with no
// __syncthreads may be called by only some threads, and keeps its own masks.
void convergeThreads(Kernel& kernel);

// Gives each shuffle whose pattern is the same in all lanes its cheap adjoint, and makes one call of a loop that sums
// over the lanes.
void recognizeShuffles(Kernel& kernel);

// A __device__ function's caller may have let lanes exit that a shuffle's mask still names. The adjoint of a shuffle
// would pass sums through those, so each mask is narrowed to the lanes that are there.
void dropExitedLanes(Block& function);

// Gives a __device__ function its own copy of each small array that it works in, since its adjoint has no workspace.
void localizeArrays(Kernel& function);

// Keeps an element of memory that a thread uses again and again in a local, and stores it once at the end.
// `prover` describes `body`.
Block promoteElements(const Block& body, const Prover& prover);

// Loads elements of the `changing` arrays into locals, so that a later store needn't be undone for their sake.
void nameLoads(Block& body, const VarSet& changing);

}  // namespace adgen
