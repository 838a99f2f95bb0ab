#include "tree/stmt.h"

#include <llvm/ADT/StringRef.h>

namespace adgen {

std::string nameOfLoop(const Stmt& loop) {
  const std::optional<Counter>& counter = loop.as<Loop>()->counter;
  return counter ? "loop over " + counter->var->name
                 : "loop " + quote(llvm::StringRef(loop.origin->text).rtrim(" {").str());
}

}  // namespace adgen
