// The rule that tells Make and Ninja what an output was made from.
#pragma once

#include <string>
#include <vector>

namespace adgen {

// The first input is the source. Throws UsageError for a path that the format can't hold.
std::string depfileFor(const std::string& output, const std::vector<std::string>& inputs);

}  // namespace adgen
