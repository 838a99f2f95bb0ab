// Finds the adjoint that a `#pragma adgen adjoint` line supplies for a function, and holds it to its clauses.
#pragma once

#include "frontend/clang/importer.h"

namespace adgen {

struct SuppliedAdjoint {
  struct Parameter {
    std::string name;  // in the adjoint
    Role role = Role::Constant;
    std::uint64_t size = 0;  // of a pointer that is written
  };

  const clang::FunctionDecl* adjoint = nullptr;
  std::vector<Parameter> parameters;  // one for each of the function's
};

// Nothing if no line names the function. Throws Refusal, perhaps at the `call`, if none of those that do fits it.
std::optional<SuppliedAdjoint> findSuppliedAdjoint(const clang::FunctionDecl& function, ImportContext& context,
                                                   const Location& call);

}  // namespace adgen
