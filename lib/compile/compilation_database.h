// Takes a file's options from the compile_commands.json of its build.
#pragma once

#include "support/compiler_options.h"

namespace adgen {

// Completes `stated` from the entry of the first of `files` that has one, be it a command of nvcc's or of Clang's.
// Throws UsageError if none has.
CompilerOptions withBuildOptions(CompilerOptions stated, const std::string& buildFolder,
                                 const std::vector<std::string>& files);

}  // namespace adgen
