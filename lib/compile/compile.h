// Compiles one side of a CUDA file to LLVM IR, in process.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "support/compiler_options.h"
#include "support/diagnostic.h"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace adgen {

struct Unit {
  std::string path;
  CompilerOptions options;
  std::vector<SourceFile> memoryFiles;  // each displaces every file of its name, in whichever folder
  // Compile only what the memory files reach. Errors elsewhere then cost just the functions that hold them.
  bool onlyReached = false;
  bool reachesHostCode = false;  // of other files, which may launch kernels and compute what they are passed
};

struct CompileError {
  Diagnostic diagnostic;
  std::vector<std::string> origins;  // the file names, as #line gives them, of the error and of its notes
  bool tolerated = false;            // see Unit::onlyReached
};

inline constexpr const char* kCompileItRemedy =
    "a check compiles the source: correct it, or pass the -I and -D options that your build uses";

struct Compiled {
  Compiled();
  Compiled(Compiled&&) noexcept;
  ~Compiled();

  std::unique_ptr<llvm::LLVMContext> context;
  // Unoptimised, with line tables for all but system headers. Null after an error that is not tolerated.
  std::unique_ptr<llvm::Module> module;
  std::vector<CompileError> errors;
  std::map<std::string, std::shared_ptr<const SourceFile>> files;  // all but system headers, by path
};

// Throws UsageError if Clang rejects the options.
Compiled compileToIr(const Unit& unit, CudaSide side);

}  // namespace adgen
