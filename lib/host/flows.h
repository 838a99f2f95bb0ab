// Shows activity analysis how derivatives pass through a host function's work.
//
// Ahead of each Operation goes a flow for each array that it writes: an Invoke that updates the array's regions, from
// what they held and from the arguments that reach it. What must carry no derivative gets a flow of its own, whose
// derivative is unknown. So a launch is active for just those arguments that need it.
#pragma once

#include <functional>

#include "tree/host.h"

namespace adgen {

struct Flow {
  const Operation::Array* output = nullptr;
  std::vector<std::string> sources;  // for each operand, the argument that it is of; none for the old contents
};

using Flows = std::map<const Callee*, Flow>;

// The kernel of a launch, normalised.
using KernelOf = std::function<const Kernel&(const Operation&)>;

Flows insertFlows(Block& body, const KernelOf& kernelOf);

// The argument that a number among a call's leaves is part of, if it has one.
const Argument* valueHolding(const Operation& operation, const Operation::Leaf& leaf);

}  // namespace adgen
