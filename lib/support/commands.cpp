#include "support/commands.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Program.h>

#include "support/diagnostic.h"

namespace adgen {

TemporaryFolder::TemporaryFolder() {
  llvm::SmallString<128> made;
  if (const std::error_code error = llvm::sys::fs::createUniqueDirectory("adgen-check", made))
    throw UsageError("can't create a temporary folder: " + error.message() +
                     "; name one that you can write to in TMPDIR");
  path_ = made.str();
}

TemporaryFolder::~TemporaryFolder() { std::ignore = llvm::sys::fs::remove_directories(path_); }

std::string readFile(const std::string& path) {
  const auto file = llvm::MemoryBuffer::getFile(path);
  return file ? (*file)->getBuffer().str() : "";
}

Finished runCommand(const std::vector<std::string>& command, const std::string& logPath, unsigned seconds) {
  const std::vector<llvm::StringRef> words(command.begin(), command.end());
  std::string problem;
  const int status =
      llvm::sys::ExecuteAndWait(words.front(), words, std::nullopt, {"", logPath, logPath}, seconds, 0, &problem);
  return {status, llvm::StringRef(readFile(logPath) + problem).trim().str()};
}

}  // namespace adgen
