// Holds a source to the part of CUDA that the other platforms have.
#pragma once

#include "emit/files.h"
#include "pipeline/generate.h"

namespace adgen {

// That part is what the CPU's layer compiles. `inputs` are the source and its headers, in which the fault is sought.
void refuseUnportable(const Request& request, const AdjointModule& module, OutputNames names, OutputStyle style,
                      const std::vector<std::string>& inputs);

}  // namespace adgen
