// A function's parameters as C has them: numbers and pointers, with each struct taken apart.
#pragma once

#include "tree/kernel.h"

namespace adgen {

struct CParameter {
  enum class Kind : std::uint8_t {
    Value,
    Array,
    Handle,   // of a library or the runtime, as a void*
    Adjoint,  // a pointer
    Seed,     // of a host function's result, by value
  };

  Kind kind = Kind::Value;
  std::string name;
  std::string path;                    // as C++ spells it: "p.dt"
  TypePtr type;                        // as the C++ function has it
  const Parameter* whole = nullptr;    // that it is, or is part of, or is the adjoint of; null for a mere variable
  std::uint64_t offset = 0;            // within that
  const Argument* argument = nullptr;  // that it is, or is part of, or is the adjoint of
  std::uint64_t offsetInArgument = 0;
  const DeviceVariable* variable = nullptr;  // that it sets

  bool isDerivative() const { return kind == Kind::Adjoint || kind == Kind::Seed; }
  bool isResult() const { return kind == Kind::Array && whole && whole->passing == Passing::Result; }
  std::string declaration() const;
};

bool hasCInterface(const Signature& signature);
// A host function's stream is no parameter in C: it gets the launch's.
bool isStream(const TypePtr& type);

// All of them, in order: the forward function leaves out the derivatives, and the gradient the result.
// Throws Refusal if C has no form for one.
std::vector<CParameter> cParametersOf(const Signature& signature, const std::set<std::string>& macroNames);

// "adgen_scale", to which "_forward" and "_grad" are added.
std::string cStemOf(const Signature& signature);

}  // namespace adgen
