#include "frontend/plain_cpp.h"

#include <clang/Frontend/FrontendActions.h>
#include <clang/Tooling/Tooling.h>
#include <llvm/Support/VirtualFileSystem.h>

namespace adgen {
namespace {

constexpr const char* kPath = "/adgen/output.cpp";

class FirstError : public clang::DiagnosticConsumer {
 public:
  void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic& diagnostic) override {
    if (level < clang::DiagnosticsEngine::Error || error) return;
    llvm::SmallString<128> message;
    diagnostic.FormatDiagnostic(message);
    error = {message.str().str()};
    if (!diagnostic.hasSourceManager() || diagnostic.getLocation().isInvalid()) return;
    const clang::SourceManager& sources = diagnostic.getSourceManager();
    const auto [file, offset] = sources.getDecomposedSpellingLoc(diagnostic.getLocation());
    const llvm::StringRef text = sources.getBufferData(file);
    error->line = text.slice(text.rfind('\n', offset) + 1, text.find('\n', offset)).trim();
    error->word = text.substr(offset).take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
  }

  std::optional<CppError> error;
};

}  // namespace

std::optional<CppError> firstErrorIn(const std::string& code, const CompilerOptions& options) {
  const auto memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  memory->addFile(kPath, 0, llvm::MemoryBuffer::getMemBuffer(code));
  const auto disk = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(llvm::vfs::getRealFileSystem());
  disk->pushOverlay(memory);
  std::vector<std::string> command = {"clang++",
                                      "-fsyntax-only",
                                      "-fno-caret-diagnostics",
                                      "-w",
                                      "-Wno-c++11-narrowing",
                                      "-fno-spell-checking",
                                      "-std=" + languageStandard(options)};
  llvm::copy_if(clangCommand(options, CudaSide::Host), std::back_inserter(command),
                [](llvm::StringRef word) { return word.starts_with("-resource-dir="); });
  for (const std::string& folder : options.includeFolders) command.push_back("-I" + folder);
  llvm::append_range(command, llvm::concat<const std::string>(options.macroFlags, options.clangFlags));
  command.emplace_back(kPath);
  const auto files = llvm::makeIntrusiveRefCnt<clang::FileManager>(clang::FileSystemOptions(), disk);
  FirstError errors;
  clang::tooling::ToolInvocation invocation(command, std::make_unique<clang::SyntaxOnlyAction>(), files.get());
  invocation.setDiagnosticConsumer(&errors);
  invocation.run();
  return errors.error;
}

}  // namespace adgen
