// How the user's source is compiled, in nvcc's terms, and the same in Clang's.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/diagnostic.h"

namespace adgen {

struct CompilerOptions {
  std::vector<std::string> includeFolders;
  std::vector<std::string> macroFlags;  // "-DN=4" and "-UN", in command-line order
  std::string standard;                 // empty: see languageStandard()
  std::string architecture;             // "sm_90"; empty: not stated
  std::string cudaPath;                 // empty: see cudaToolkit()
  std::vector<std::string> clangFlags;
};

// The toolkit's folder: --cuda-path, else $CUDA_PATH, else the one that adgen was built with, else one in a usual
// place. Throws UsageError if it holds no toolkit, or one that this LLVM can't read.
std::string cudaToolkit(const CompilerOptions& options);

// A line for LLVM, and one for the toolkit that is used unless an option names another.
std::string describeToolchain();

// The one that was stated, else "c++17".
std::string languageStandard(const CompilerOptions& options);

enum class CudaSide : std::uint8_t { Device, Host };

// A header that clangCommand() includes first, and that Clang's file system must be given.
SourceFile missingIntrinsics();

// A Clang driver command line for one side of a CUDA file, lacking only the action and the file's name.
std::vector<std::string> clangCommand(const CompilerOptions& options, CudaSide side);

}  // namespace adgen
