// What generated code declares at file scope, after the user's source, to work with that source's types.
#pragma once

#include "tree/kernel.h"

namespace adgen {

// The adjoint's mirror structs and its conversions of narrow types, except those in `takenNames`, which this adds to.
std::string printLocalTypes(const Adjoint& adjoint, std::set<std::string>& takenNames);

std::string printConversions(const TypePtr& narrow);

// The variable of this name, which has the `declared` type, as the `opened` one.
std::string asOpened(const std::string& name, const TypePtr& declared, const TypePtr& opened, bool isConst = true);

}  // namespace adgen
