// Works out which other values of a numeric macro would serve one use of it alike.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

namespace adgen {

// What another value must satisfy, such as " < 800", given the text on either side of the use.
// A comparison with a number need only come out the same, but arithmetic needs the very value.
std::string sameOutcome(llvm::StringRef before, llvm::StringRef after, int value);

}  // namespace adgen
