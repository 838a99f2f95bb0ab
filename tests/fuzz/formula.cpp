// The input is a rule's partial derivative.
#include "outcome.h"
#include "rules/formula_parser.h"

namespace adgen {

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const auto file = std::make_shared<const SourceFile>(SourceFile{"fuzzed.json", {data, size}});
  const auto locate = [&](std::size_t offset) {
    if (offset > size) std::abort();
    return Location{file, 1, static_cast<unsigned>(offset + 1)};
  };
  expectResultOrRefusal([&] { parseFormula({data, size}, {"x", "y"}, locate); });
  return 0;
}

}  // namespace adgen
