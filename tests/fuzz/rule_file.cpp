// The input is a whole rule file.
#include "rules/rule_file.h"

#include "outcome.h"

namespace adgen {

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  expectResultOrRefusal([&] { parseRuleFile({"fuzzed.json", {data, size}}); });
  return 0;
}

}  // namespace adgen
