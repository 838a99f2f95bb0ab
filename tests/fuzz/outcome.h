// What every parser owes any input: a result, or a refusal with a place and a remedy.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <cstdlib>

#include "support/diagnostic.h"

namespace adgen {

inline void expectResultOrRefusal(llvm::function_ref<void()> parse) {
  try {
    parse();
  } catch (const Refusal& refusal) {
    if (refusal.first().location.line == 0 || refusal.first().remedy.empty()) std::abort();
  }
}

}  // namespace adgen
