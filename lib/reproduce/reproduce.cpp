#include "reproduce/reproduce.h"

#include "reproduce/lanes.h"
#include "reproduce/refusals.h"
#include "reproduce/sums.h"
#include "reproduce/writers.h"

namespace adgen {

void makeReproducible(const Kernel& kernel, AdjointKernel& adjoint, const ArrayPlan& arrays, const Prover& prover,
                      KernelParameters& parameters) {
  refuseVaryingValues(adjoint.body);
  if (kernel.signature.isDeviceFunction) refuseAtomicsForCaller(adjoint.body);
  nameLanes(adjoint.body);
  Tables tables(kernel, adjoint, prover, parameters);
  expectOneWriterInAdjoint(adjoint.body, arrays, tables);
  addExactly(adjoint, arrays, tables);
}

void makeTangentReproducible(const Kernel& kernel, AdjointKernel& tangent, const Substitution& tangents,
                             Assumptions* assumptions, KernelParameters& parameters) {
  refuseVaryingValues(tangent.body);
  const Accesses accesses(kernel, assumptions);
  const Prover prover(accesses, assumptions);
  Tables tables(kernel, tangent, prover, parameters);
  expectOneWriterInTangent(kernel, tangent.body, tangents, prover, tables);
}

}  // namespace adgen
