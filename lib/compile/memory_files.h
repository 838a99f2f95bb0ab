// The disk, with some files replaced by text in memory.
#pragma once

#include <llvm/Support/VirtualFileSystem.h>

#include "support/diagnostic.h"

namespace adgen {

// A path in any folder leads to the file of `files` that has the same name, if there is one.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> diskWith(const std::vector<SourceFile>& files);

bool isMemoryFile(const std::vector<SourceFile>& files, llvm::StringRef path);

}  // namespace adgen
