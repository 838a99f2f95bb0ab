// Checks the tree's invariants between passes.
#pragma once

#include <string>

#include "tree/stmt.h"

namespace adgen {

// Throws std::logic_error, naming `pass`, if a local is used outside its scope or the types of operands disagree.
void verify(const Block& body, const std::string& pass);

}  // namespace adgen
