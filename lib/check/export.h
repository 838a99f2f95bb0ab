// A folder that repeats a check on a GPU, with nothing but nvcc.
#pragma once

#include <map>

#include "check/trial.h"
#include "pipeline/generate.h"

namespace adgen::checking {

// Its files' contents, by their paths within it.
using Folder = std::map<std::string, std::string>;

constexpr const char* kTrialsFile = "trials.bin";

// All but the trials: the driver, the generated text, and its excerpt in place of the user's files.
Folder exportSources(const Request& request, const Generated& generated);

// Throws UsageError if it can't.
void writeFolder(const std::string& path, const Folder& folder);

// Builds the folder with nvcc and runs it. Gives two results for each trial: with a workspace, and without.
// Throws UsageError if there is no nvcc or no GPU, and Refusal if nvcc rejects the code.
std::vector<adgen_check::Result> runOnGpu(const Folder& folder, const CompilerOptions& options);

}  // namespace adgen::checking
