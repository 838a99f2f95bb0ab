// The disk, as Clang must see it to read what nvcc reads.
#pragma once

#include <llvm/Support/VirtualFileSystem.h>

namespace adgen {

// Editors put a space into a launch's brackets, `<< <grid, block>> >`, which only nvcc accepts. Here the space comes
// after the bracket, so that every other character keeps its place.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> sourceDisk();

}  // namespace adgen
