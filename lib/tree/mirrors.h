// Structs that the generated file defines, to stand for the user's.
#pragma once

#include <map>

#include "tree/type.h"

namespace adgen {

// What untyped pointers point to, by their names: "p.data".
using Pointees = std::map<std::string, TypePtr>;

// A type with the same layout whose members are all public, and whose pointers have their `pointees`. `name` is that of
// a value of it. The type itself, if it is like that already.
TypePtr opened(const TypePtr& type, const std::string& name = "", const Pointees& pointees = {});

// A type of twice the size, with a float for each member of the narrow type at twice its offset, and nothing else.
TypePtr inFloats(const TypePtr& type, const TypePtr& narrow);

}  // namespace adgen
