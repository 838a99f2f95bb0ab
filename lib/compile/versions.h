// The parts of Clang's front end that the supported versions set up differently.
#pragma once

#include <clang/Frontend/CompilerInstance.h>
#include <llvm/Config/llvm-config.h>

#if LLVM_VERSION_MAJOR >= 22
#include <clang/Driver/CreateInvocationFromArgs.h>
#else
#include <clang/Frontend/Utils.h>
#endif

namespace adgen {

#if LLVM_VERSION_MAJOR >= 22

inline clang::DiagnosticOptions& diagnosticOptionsOf(clang::CompilerInstance& compiler) {
  return compiler.getDiagnosticOpts();
}

// Gives a compiler its files and its diagnostics.
inline void connect(clang::CompilerInstance& compiler, llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> disk,
                    clang::DiagnosticConsumer& errors) {
  compiler.createVirtualFileSystem(std::move(disk));
  compiler.createDiagnostics(&errors, /*ShouldOwnClient=*/false);
}

#else

inline clang::DiagnosticOptions* diagnosticOptionsOf(clang::CompilerInstance& compiler) {
  return &compiler.getDiagnosticOpts();
}

inline void connect(clang::CompilerInstance& compiler, llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> disk,
                    clang::DiagnosticConsumer& errors) {
  compiler.createDiagnostics(&errors, /*ShouldOwnClient=*/false);
  compiler.createFileManager(std::move(disk));
}

#endif

}  // namespace adgen
