// Reads and validates one rule file, in the format that docs/rules.md describes.
#pragma once

#include <vector>

#include "rules/rules.h"

namespace adgen {

// Throws Refusal for a malformed file.
std::vector<Rule> parseRuleFile(SourceFile source);

}  // namespace adgen
