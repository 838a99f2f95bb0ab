// What differs between the IR of the supported versions of LLVM.
#pragma once

#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/Module.h>

namespace adgen::executor {

llvm::Intrinsic::ID intrinsicNamed(llvm::StringRef name);

// Restates device code from LLVM 19 as LLVM 22 gives it, which is all that the passes know.
void upgradeNvvm(llvm::Module& module);

}  // namespace adgen::executor
