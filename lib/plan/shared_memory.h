// Finds room for shared arrays, their adjoints and their snapshots.
#pragma once

#include "plan/parameters.h"

namespace adgen {

constexpr std::uint64_t kStaticSharedBytes = 48 * 1024 - 512;  // the rest is for block sums

// Clears the shared arrays that must start as zero, and puts barriers around that and around each snapshot.
void fenceSharedMemory(Block& body);

// Arrays are static while 48 KB last. The rest lie in dynamic shared memory if there are `assumptions`, under which
// the launcher tests that they fit, and else in the workspace.
void placeSharedMemory(AdjointKernel& adjoint, KernelParameters& parameters, Assumptions* assumptions,
                       bool isDeviceFunction, Mode mode);

// The number of scalars in a shared array, as a host expression.
Expr scalarsIn(const Var& shared);

}  // namespace adgen
