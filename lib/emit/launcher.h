// The host side of one adjoint: its declarations with their contract, its kernels and its launcher.
#pragma once

#include "tree/kernel.h"

namespace adgen {

// For the header. A template's instances each get a deleted primary template, unless `declared` already holds it.
std::string printDeclarations(const Signature& signature, std::set<std::string>& declared);

// For the .cu file. `takenNames` are the names of functions so far.
std::string printDefinitions(const Adjoint& adjoint, const std::set<std::string>& macroNames,
                             std::set<std::string>& takenNames);

std::string printHelper(const AdjointHelper& helper, const std::set<std::string>& macroNames);

}  // namespace adgen
