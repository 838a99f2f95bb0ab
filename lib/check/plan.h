// A `check` line with its names resolved against the kernel's signature.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tree/signature.h"

namespace adgen::checking {

// The memory behind one array argument, or behind several that alias.
struct Array {
  std::vector<const Argument*> arguments;
  bool isNull = false;

  const Argument& first() const { return *arguments.front(); }
  const TypePtr& element() const { return first().type->element; }
};

// An expression of the case, and what it sets.
struct Clause {
  enum class Kind : std::uint8_t { Let, FillValue, Grid, Block, SharedBytes, Size, FillArray };

  Kind kind = Kind::Let;
  ClauseText value;
  std::string target;  // as C++: "p.dt" or "::table"; for FillArray the path within an element, such as ".mass"
  TypePtr type;        // of the target
  // The axis for Grid and Block, the array for Size and FillArray, else the parameter: -1 for a device variable.
  int position = -1;
  TypePtr opened;  // what a FillArray must take the element for, to reach a private member
};

struct CasePlan {
  const Signature* signature = nullptr;
  int signatureNumber = 0;
  Location location;
  const Signature* partner = nullptr;  // the `reverse` line that a `forward` one must agree with
  int partnerNumber = -1;
  std::vector<Array> arrays;
  std::vector<Clause> clauses;  // in the order they are evaluated

  // "scale.cu:3 scale_grad<float>"
  std::string title() const;
  // The position in `arrays`.
  int arrayOf(const Argument& argument) const;
};

// A plan for each case of each signature. Throws Refusal for a mistaken case, and if there are none.
std::vector<CasePlan> planCases(const std::vector<Signature>& signatures);

// "::ns::table"
std::string globalName(const DeviceVariable& variable);

}  // namespace adgen::checking
