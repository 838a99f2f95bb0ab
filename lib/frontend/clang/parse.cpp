// Runs Clang on the device side of the user's file.
#include <clang/AST/ASTConsumer.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Tooling/Tooling.h>
#include <llvm/Support/VirtualFileSystem.h>

#include "frontend/clang/import_module.h"
#include "frontend/import.h"
#include "support/resources.h"

namespace adgen {
namespace {

constexpr const char* kDefinitionsPath = "/adgen/definitions.cuh";
// Searched before the toolkit's headers, some of which it replaces.
constexpr const char* kStandInFolder = "/adgen/include";

// One run of Clang. Exceptions can't cross Clang's frames, so they are handed over in `failure`.
struct Parse {
  const SourceRequest& request;
  const RuleSet& rules;
  std::unique_ptr<llvm::MemoryBuffer> source;
  std::optional<SourceMap> sources;
  std::optional<Annotations> annotations;
  std::string optionErrors;
  std::optional<Module> module;
  std::exception_ptr failure;
};

class ErrorCollector : public clang::DiagnosticConsumer {
 public:
  explicit ErrorCollector(Parse& parse) : parse_(parse) {}

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic& diagnostic) override {
    if (level < clang::DiagnosticsEngine::Error) return;
    llvm::SmallString<128> message;
    diagnostic.FormatDiagnostic(message);
    if (!parse_.sources) {
      parse_.optionErrors += (parse_.optionErrors.empty() ? "" : "; ") + message.str().str();
    } else if (level == clang::DiagnosticsEngine::Fatal) {
      // Clang reports nothing after this, so no code can be trusted, wherever the error stands.
      parse_.failure = std::make_exception_ptr(Refusal(
          Diagnostic{parse_.sources->locate(diagnostic.getLocation()), message.str().str(),
                     "the source must compile: correct it, or pass the -I and -D options that your build uses"}));
    } else {
      parse_.sources->addError(diagnostic.getLocation(), message.str().str());
    }
  }

 private:
  Parse& parse_;
};

// With OwnHeaderSkipper, makes an #include of adgen's own header do nothing, whether or not it exists yet.
class OwnHeaderHider : public llvm::vfs::ProxyFileSystem {
 public:
  explicit OwnHeaderHider(std::string name) : ProxyFileSystem(llvm::vfs::getRealFileSystem()), name_(std::move(name)) {}

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine& path) override {
    if (llvm::sys::path::filename(path.str()) == name_)
      return std::make_error_code(std::errc::no_such_file_or_directory);
    return ProxyFileSystem::openFileForRead(path);
  }

 private:
  std::string name_;
};

class OwnHeaderSkipper : public clang::PPCallbacks {
 public:
  explicit OwnHeaderSkipper(std::string name) : name_(std::move(name)) {}
  bool FileNotFound(llvm::StringRef path) override { return llvm::sys::path::filename(path) == name_; }

 private:
  std::string name_;
};

class ImportConsumer : public clang::ASTConsumer {
 public:
  ImportConsumer(Parse& parse, const clang::Preprocessor& preprocessor) : parse_(parse), preprocessor_(preprocessor) {}

  bool shouldSkipFunctionBody(clang::Decl* declaration) override {
    const clang::FunctionDecl* function = declaration->getAsFunction();
    return function && !function->hasAttr<clang::CUDADeviceAttr>() && !function->hasAttr<clang::CUDAGlobalAttr>();
  }

  void HandleTranslationUnit(clang::ASTContext& ast) override {
    if (parse_.failure) return;
    try {
      SourceMap& sources = parse_.sources.value();
      const Annotations& annotations = parse_.annotations.value();
      sources.refuseErrorsOutsideFunctions(*ast.getTranslationUnitDecl());
      annotations.rethrowMistake();
      parse_.module = importTargets(ast, preprocessor_, sources, annotations, parse_.rules);
    } catch (...) {
      parse_.failure = std::current_exception();
    }
  }

 private:
  Parse& parse_;
  const clang::Preprocessor& preprocessor_;
};

class ImportAction : public clang::ASTFrontendAction {
 public:
  explicit ImportAction(Parse& parse) : parse_(parse) {}

 protected:
  bool BeginInvocation(clang::CompilerInstance& compiler) override {
    compiler.getFrontendOpts().SkipFunctionBodies = true;
    // The semicolon ends the last declaration, so that the parser has seen all of it when the flags are read.
    const std::string text = parse_.source->getBuffer().str() + "\n\n;\n#include \"" + kFlagsPath + "\"\n";
    compiler.getPreprocessorOpts().addRemappedFile(
        getCurrentFile(), llvm::MemoryBuffer::getMemBufferCopy(text, parse_.request.path).release());
    return parse_.optionErrors.empty();
  }

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler, llvm::StringRef) override {
    clang::Preprocessor& preprocessor = compiler.getPreprocessor();
    SourceMap& sources = parse_.sources.emplace(compiler.getSourceManager(), compiler.getLangOpts());
    parse_.annotations.emplace(preprocessor, compiler.getASTContext(), sources);
    preprocessor.addPPCallbacks(std::make_unique<OwnHeaderSkipper>(parse_.request.ownHeader));
    return std::make_unique<ImportConsumer>(parse_, preprocessor);
  }

 private:
  Parse& parse_;
};

llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> fileSystemFor(const SourceRequest& request) {
  const auto builtIn = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  builtIn->addFile(missingIntrinsics().path, 0, llvm::MemoryBuffer::getMemBufferCopy(missingIntrinsics().text));
  builtIn->addFile(kDefinitionsPath, 0,
                   llvm::MemoryBuffer::getMemBuffer(resource("templates/frontend/definitions.cuh"), kDefinitionsPath));
  for (const char* header : {"/cooperative_groups.h", "/cooperative_groups/reduce.h", "/cooperative_groups/scan.h"})
    builtIn->addFile(std::string(kStandInFolder) + header, 0,
                     llvm::MemoryBuffer::getMemBuffer(resource("templates/frontend/cooperative_groups.cuh")));
  builtIn->addFile(
      kFlagsPath, 0,
      llvm::MemoryBuffer::getMemBufferCopy(Annotations::trailer(request.reverseFlags, request.checkFlags), kFlagsPath));
  auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(
      llvm::makeIntrusiveRefCnt<OwnHeaderHider>(request.ownHeader));
  files->pushOverlay(builtIn);
  return files;
}

}  // namespace

Module importModule(const SourceRequest& request, const RuleSet& rules) {
  auto source = llvm::MemoryBuffer::getFile(request.path);
  if (!source) throw UsageError("can't read " + quote(request.path) + ": " + source.getError().message());
  Parse parse{request, rules, std::move(*source)};

  std::vector<std::string> command = clangCommand(request.compiler, CudaSide::Device);
  command.insert(command.begin() + 1, {"-isystem", kStandInFolder});
  command.insert(command.end(), {"-fsyntax-only", "-nocudalib", "-fno-caret-diagnostics", "-D__ADGEN__", "-include",
                                 kDefinitionsPath, "--", request.path});
  const auto files = llvm::makeIntrusiveRefCnt<clang::FileManager>(clang::FileSystemOptions(), fileSystemFor(request));
  ErrorCollector errors(parse);
  clang::tooling::ToolInvocation invocation(command, std::make_unique<ImportAction>(parse), files.get());
  invocation.setDiagnosticConsumer(&errors);
  invocation.run();

  if (parse.failure) std::rethrow_exception(parse.failure);
  if (!parse.module) throw UsageError("Clang rejects the compiler options: " + parse.optionErrors);
  return std::move(*parse.module);
}

}  // namespace adgen
