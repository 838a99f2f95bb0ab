// The output for another platform, as a device for trials.
#pragma once

#include <memory>

#include "check/trial.h"
#include "pipeline/generate.h"

namespace adgen::checking {

// The CPU's is built by the C++ compiler and loaded. HIP's runs on the executor, with wavefronts of 64 lanes.
// `signatures` are those that the trials are for. Throws Refusal if it doesn't compile.
std::unique_ptr<adgen_check::Device> loadPorted(const Request& request, Generated ported,
                                                const std::vector<Signature>& signatures);

}  // namespace adgen::checking
