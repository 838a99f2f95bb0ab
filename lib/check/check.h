// Tests generated launchers against finite differences of the user's own kernels.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "pipeline/generate.h"

namespace adgen {

enum class CheckDevice : std::uint8_t { Cpu, Gpu };

struct CheckOptions {
  CheckDevice device = CheckDevice::Cpu;
  std::string exportFolder;           // if given, gets what scripts/gpu-check needs, whether or not the check passes
  const Generated* ported = nullptr;  // for the request's platform, if that isn't CUDA: what is put to the test
};

struct CheckReport {
  std::vector<std::string> lines;  // one for each case and adjoint
  std::vector<Diagnostic> failures;
};

// The Request::outputPath under which the text to be checked should be generated. Nothing is written there.
std::string outputPathForCheck(const std::string& sourcePath);

// Runs every check case. `adjoints` must have come from `request`, with an outputPath.
// Throws Refusal if there is no case or one is mistaken, and UsageError if the GPU or the folder can't be used.
CheckReport check(const Request& request, const Generated& adjoints, const CheckOptions& options = {});

}  // namespace adgen
