// Takes a file's options from the compile_commands.json of its build.
#pragma once

#include "support/compiler_options.h"

namespace adgen {

// Completes `stated` from the entry of the first of `files` that has one, be it a command of nvcc's or of Clang's.
// Failing that, from the only STEM.grad.cu in any folder, for the stem of the first. Throws UsageError otherwise.
CompilerOptions withBuildOptions(CompilerOptions stated, const std::string& buildFolder,
                                 const std::vector<std::string>& files);

}  // namespace adgen
