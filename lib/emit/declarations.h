// What a caller sees of an adjoint: its parameters, and the header's declarations with their contract.
#pragma once

#include "tree/kernel.h"

namespace adgen {

struct AdjointParameter {
  std::string name;
  TypePtr type;
  Passing passing = Passing::Value;
  TypePtr opened;  // what the code behind the interface takes it for, if that is another type

  std::string declaration(const std::string& as) const;
};

// The function's own parameters, each followed by its adjoints.
std::vector<AdjointParameter> adjointParameters(const Signature& signature);

// `declared` holds the primary templates that the header has so far, which this adds to.
std::string printDeclarations(const Adjoint& adjoint, std::set<std::string>& declared);

// The result that the tangent of a __device__ function hands back, else null; and its type, else void.
const Parameter* returnedBy(const Signature& signature);
std::string resultTypeOf(const Signature& function);

// "Adjoint of scale<float> (scale.cu:4)"
std::string describe(const Signature& signature);
std::string inNamespace(const Signature& signature, const std::string& text);

}  // namespace adgen
