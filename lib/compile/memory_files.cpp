#include "compile/memory_files.h"

#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include "support/source_disk.h"

namespace adgen {
namespace {

std::string memoryPath(const llvm::Twine& path) { return "/" + llvm::sys::path::filename(path.str()).str(); }

class DiskWithMemoryFiles : public llvm::vfs::ProxyFileSystem {
 public:
  explicit DiskWithMemoryFiles(const std::vector<SourceFile>& files) : ProxyFileSystem(sourceDisk()) {
    for (const SourceFile& file : files)
      memory_.addFile(memoryPath(file.path), 0, llvm::MemoryBuffer::getMemBufferCopy(file.text));
  }

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine& path) override {
    if (!holds(path)) return ProxyFileSystem::status(path);
    return llvm::vfs::Status::copyWithNewName(*memory_.status(memoryPath(path)), path);
  }

  bool exists(const llvm::Twine& path) override { return holds(path) || ProxyFileSystem::exists(path); }

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine& path) override {
    if (!holds(path)) return ProxyFileSystem::openFileForRead(path);
    return llvm::vfs::File::getWithPath(memory_.openFileForRead(memoryPath(path)), path);
  }

 private:
  bool holds(const llvm::Twine& path) {
    const llvm::ErrorOr<llvm::vfs::Status> found = memory_.status(memoryPath(path));
    return found && found->isRegularFile();
  }

  llvm::vfs::InMemoryFileSystem memory_;
};

}  // namespace

llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> diskWith(const std::vector<SourceFile>& files) {
  return llvm::makeIntrusiveRefCnt<DiskWithMemoryFiles>(files);
}

bool isMemoryFile(const std::vector<SourceFile>& files, llvm::StringRef path) {
  return llvm::any_of(files, [&](const SourceFile& file) { return memoryPath(file.path) == memoryPath(path); });
}

}  // namespace adgen
