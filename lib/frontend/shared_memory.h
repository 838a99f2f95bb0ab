// Places in shared memory.
//
// A shared variable dissolves into an array for each member. Memory that is carved by hand becomes an array for each
// scalar type that it is used as, so `float` and `float4` see the same elements, and `float` and `int` don't.
#pragma once

#include "frontend/builder.h"

namespace adgen {

Place sharedVariable(const std::string& name, const TypePtr& type);

// The start of memory that may be carved. With no `bytes`, the launch gives its size.
Place carvedMemory(const std::string& name, std::optional<std::uint64_t> bytes);

// The same address, as another type.
Place recarved(Place place, const TypePtr& type);
// What lies `count` times `bytes` further on.
Place carvedAt(Place place, const Expr& count, std::uint64_t bytes, const TypePtr& type);
Expr carvedScalarAt(const Place& place);

// Refuses signs that what is stored as one type is read as another.
void refusePunning(const Object& carved, const Block& body);

}  // namespace adgen
