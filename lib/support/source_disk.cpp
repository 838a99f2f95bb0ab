#include "support/source_disk.h"

#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Regex.h>

namespace adgen {
namespace {

std::string withJoinedBrackets(llvm::StringRef text) {
  static const llvm::Regex kLaunch("^(<< <)[^;\"]*(>> ?>)[[:space:]]*\\(");
  std::string joined = text.str();
  for (std::size_t at = text.find('<'); at != llvm::StringRef::npos; at = text.find('<', at + 1)) {
    const llvm::StringRef rest = text.substr(at);
    llvm::SmallVector<llvm::StringRef, 3> parts;
    if (!rest.starts_with("<< <") || !kLaunch.match(rest.take_until([](char c) { return c == ';'; }), &parts)) continue;
    for (const llvm::StringRef bracket : llvm::drop_begin(parts))
      joined.replace(bracket.data() - text.data(), bracket.size(),
                     std::string(3, bracket.front()) + std::string(bracket.size() - 3, ' '));
  }
  return joined;
}

// Compilers end a line at a carriage return that stands alone, so all that reads lines here must too.
std::string withLineFeeds(std::string text) {
  for (std::size_t at = text.find('\r'); at != std::string::npos; at = text.find('\r', at + 1))
    if (text[at + 1] != '\n') text[at] = '\n';
  return text;
}

class SourceDiskFile : public llvm::vfs::File {
 public:
  explicit SourceDiskFile(std::unique_ptr<llvm::vfs::File> file) : file_(std::move(file)) {}

  llvm::ErrorOr<llvm::vfs::Status> status() override { return file_->status(); }
  llvm::ErrorOr<std::string> getName() override { return file_->getName(); }
  std::error_code close() override { return file_->close(); }

  llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> getBuffer(const llvm::Twine& name, std::int64_t size,
                                                               bool needsTerminator, bool isVolatile) override {
    auto buffer = file_->getBuffer(name, size, needsTerminator, isVolatile);
    const llvm::StringRef text = buffer ? (*buffer)->getBuffer() : "";
    if (!text.contains("<< <") && !text.contains('\r')) return buffer;
    return llvm::MemoryBuffer::getMemBufferCopy(withLineFeeds(withJoinedBrackets(text)), name);
  }

 private:
  std::unique_ptr<llvm::vfs::File> file_;
};

class SourceDisk : public llvm::vfs::ProxyFileSystem {
 public:
  SourceDisk() : ProxyFileSystem(llvm::vfs::getRealFileSystem()) {}

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine& path) override {
    auto file = ProxyFileSystem::openFileForRead(path);
    if (!file) return file;
    return std::make_unique<SourceDiskFile>(std::move(*file));
  }
};

}  // namespace

llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> sourceDisk() { return llvm::makeIntrusiveRefCnt<SourceDisk>(); }

}  // namespace adgen
