// Places in shared memory.
//
// A shared variable dissolves into an array for each member. Memory that is carved by hand, or used as another type
// than it was declared with, becomes an array for each scalar type, so `float` and `float4` see the same elements, and
// `float` and `int` don't. normalize/carving.cpp makes sure that they needn't.
#pragma once

#include "frontend/builder.h"

namespace adgen {

Place sharedVariable(const std::string& name, const TypePtr& type);
// The start of memory that may be carved, as a `type`. With no `bytes`, the launch gives its size.
Place carvedMemory(const std::string& name, std::optional<std::uint64_t> bytes, const TypePtr& type);

// The first element of the array that holds what a view of a scalar sees.
Place carvedStart(const Place& view, const Findings& findings);
Expr carvedScalarAt(const Place& element);

// A type that is only stored, only loaded or only given floats' bits carries another's data, as `int4` does.
void findCarriers(const Object& carved, const Block& body, Findings& findings);

}  // namespace adgen
