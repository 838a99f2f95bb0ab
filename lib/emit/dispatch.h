// What the launchers of kernels and of host functions share: public entries, which hand their arguments to one static
// function that checks them and does the work.
#pragma once

#include "emit/declarations.h"

namespace adgen {

// The launcher's name with its template arguments, as the start of an identifier.
std::string stemOf(const Signature& signature);

// Declares the array `name` of adgen::Argument. `addressOf` is the function that finds a device variable.
std::string printArgumentList(const Signature& signature, const std::string& name, const std::string& addressOf);

// `leading` are its parameters ahead of the function's own, which have their opened types.
std::string printDispatch(const Signature& signature, const std::string& name, const std::string& leading,
                          const std::vector<AdjointParameter>& parameters, std::string body);

// The parameters as an entry declares them, and as it hands them on. Each has a comma before it.
std::pair<std::string, std::string> forwardedLists(const std::vector<AdjointParameter>& parameters);

}  // namespace adgen
