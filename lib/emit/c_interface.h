// Functions with C linkage around the forward launch and the launcher.
#pragma once

#include "tree/kernel.h"

namespace adgen {

struct CInterface {
  std::string declarations;  // in C
  std::string definitions;   // to follow the launchers
};

// Throws Refusal if no function can have one, or a parameter has no form in C.
CInterface printCInterface(const AdjointModule& module);

// That of the module's one function as JSON, for the Python package, which alone may rely on it.
// `paths` are the toolkit's folder, and then the files that were read.
std::string describeCInterface(const AdjointModule& module, const std::vector<std::string>& paths);

}  // namespace adgen
