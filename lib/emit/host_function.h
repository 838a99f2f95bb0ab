// The derivative of a host function: its steps, its body and its entries.
#pragma once

#include "tree/host.h"

namespace adgen {

// `takenNames` are those of the file's functions so far, which this adds to.
std::string printHostFunction(const Adjoint& adjoint, const std::set<std::string>& macroNames,
                              std::set<std::string>& takenNames);

// With the launchers that it calls.
std::string printStep(const Step& step, const std::set<std::string>& macroNames, std::set<std::string>& takenNames);

// "adgen::Recorder"
const char* runTypeFor(Mode mode);

}  // namespace adgen
