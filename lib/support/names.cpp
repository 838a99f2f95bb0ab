#include "support/names.h"

namespace adgen {

std::string freeName(const std::string& wish, llvm::function_ref<bool(const std::string&)> isTaken) {
  if (!isTaken(wish)) return wish;
  const auto numbered = [&](unsigned number) { return wish + "_" + std::to_string(number); };
  // Strides that double pass over a long run of numbers quickly.
  unsigned last = 1;
  while (isTaken(numbered(last + 1))) {
    unsigned stride = 1;
    while (isTaken(numbered(last + 2 * stride))) stride *= 2;
    last += stride;
  }
  return numbered(last + 1);
}

}  // namespace adgen
