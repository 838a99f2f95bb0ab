// Runs Clang on the device side of the user's file.
#include <clang/AST/ASTConsumer.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/HeaderSearch.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Sema/Sema.h>
#include <clang/Tooling/Tooling.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/VirtualFileSystem.h>

#include "frontend/clang/declarations.h"
#include "frontend/clang/dependencies.h"
#include "frontend/clang/import_module.h"
#include "frontend/clang/reached_errors.h"
#include "frontend/import.h"
#include "support/resources.h"
#include "support/source_disk.h"

namespace adgen {
namespace {

constexpr const char* kDefinitionsPath = "/adgen/definitions.cuh";
// Searched before the toolkit's headers, some of which it replaces.
constexpr const char* kStandInFolder = "/adgen/include";

constexpr const char* kAllHostBodies = "*";

// One run of Clang. Exceptions can't cross Clang's frames, so they are handed over in `failure`.
struct Parse {
  const SourceRequest& request;
  const RuleSet& rules;
  llvm::StringRef source;
  std::set<std::string>& hostBodies;  // the names of the host functions that are not to be skipped
  llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> builtIn;
  clang::CompilerInstance* compiler = nullptr;
  std::optional<SourceMap> sources;
  std::optional<SourceErrors> errors;
  std::optional<SourceText> text;
  std::optional<Annotations> annotations;
  const IncludeGraph* includes = nullptr;  // the preprocessor owns these two
  const MacroLog* macros = nullptr;
  std::string optionErrors;
  std::optional<Imported> imported;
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
      parse_.errors->add({diagnostic.getLocation(), message.str().str(), currentInstance()});
    }
  }

 private:
  const clang::FunctionDecl* currentInstance() const {
    if (!parse_.compiler->hasSema() || parse_.compiler->getSema().CodeSynthesisContexts.empty()) return nullptr;
    const clang::Sema::CodeSynthesisContext& innermost = parse_.compiler->getSema().CodeSynthesisContexts.back();
    const auto* function = llvm::dyn_cast_or_null<clang::FunctionDecl>(innermost.Entity);
    const bool isInstance = innermost.Kind == clang::Sema::CodeSynthesisContext::TemplateInstantiation && function &&
                            function->isTemplateInstantiation() && !isLocal(*function);
    return isInstance ? function : nullptr;
  }

  Parse& parse_;
};

// Makes an #include of adgen's own header do nothing, whether or not it exists yet.
class OwnHeaderHider : public llvm::vfs::ProxyFileSystem {
 public:
  explicit OwnHeaderHider(std::string name) : ProxyFileSystem(sourceDisk()), name_(std::move(name)) {}

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine& path) override {
    if (llvm::sys::path::filename(path.str()) == name_)
      return std::make_error_code(std::errc::no_such_file_or_directory);
    return ProxyFileSystem::openFileForRead(path);
  }

 private:
  std::string name_;
};

// The flags include the files that go ahead of an excerpt, which the source may have included already.
class RepeatSkipper : public clang::PPCallbacks {
 public:
  RepeatSkipper(const SourceRequest& request, clang::HeaderSearch& headers) : request_(request), headers_(headers) {}

  void InclusionDirective(clang::SourceLocation, const clang::Token&, llvm::StringRef name, bool,
                          clang::CharSourceRange, clang::OptionalFileEntryRef file, llvm::StringRef, llvm::StringRef,
                          const clang::Module*, bool, clang::SrcMgr::CharacteristicKind) override {
    for (const std::string& path : request_.includedAhead)
      if (file && llvm::sys::path::filename(path) == llvm::sys::path::filename(name))
        headers_.MarkFileIncludeOnce(*file);
  }

 private:
  const SourceRequest& request_;
  clang::HeaderSearch& headers_;
};

class ImportConsumer : public clang::ASTConsumer {
 public:
  explicit ImportConsumer(Parse& parse) : parse_(parse) {}

  bool shouldSkipFunctionBody(clang::Decl* declaration) override {
    const clang::FunctionDecl* function = declaration->getAsFunction();
    return function && isHostFunction(*function) && !parse_.hostBodies.contains(function->getNameAsString()) &&
           !parse_.hostBodies.contains(kAllHostBodies);
  }

  void HandleTranslationUnit(clang::ASTContext& ast) override {
    if (parse_.failure) return;
    try {
      import(ast);
    } catch (...) {
      parse_.failure = std::current_exception();
    }
  }

 private:
  void import(const clang::ASTContext& ast) {
    SourceMap& sources = *parse_.sources;
    SourceErrors& errors = *parse_.errors;
    const Annotations& annotations = *parse_.annotations;
    for (const IncludeGraph::MissingHeader& header : parse_.includes->missing())
      errors.addMissingHeader(header.location, header.name);
    errors.refuseErrorsInAdditions(parse_.source.size());
    const ParsedFile file{
        ast, parse_.compiler->getPreprocessor(), sources, errors, *parse_.text, *parse_.includes, *parse_.macros};
    try {
      annotations.rethrowMistake();
    } catch (const Refusal& mistake) {
      refuseLostDeclaration(file, mistake.first().location);
      throw;
    }
    const auto isOnHost = [](const Target& target) { return isHostFunction(*target.function); };
    if (llvm::any_of(annotations.targets(), isOnHost) && parse_.hostBodies.insert(kAllHostBodies).second) return;
    const Dependencies dependencies(file, annotations, parse_.rules);
    Module module = importTargets(ast, file.preprocessor, sources, errors, annotations, parse_.rules,
                                  parse_.request.isForHostCompiler);
    dependencies.refuseUncertainMacros(parse_.request);
    const std::optional<std::string> excerpt =
        parse_.request.excerpt == Excerpt::None ? "" : dependencies.excerpt(parse_.request, parse_.hostBodies);
    if (excerpt)
      parse_.imported = {std::move(module), dependencies.guard(), *excerpt, dependencies.missingHeaders(),
                         parse_.includes->headerPaths()};
  }

  Parse& parse_;
};

class ImportAction : public clang::ASTFrontendAction {
 public:
  explicit ImportAction(Parse& parse) : parse_(parse) {}

 protected:
  bool BeginInvocation(clang::CompilerInstance& compiler) override {
    compiler.getFrontendOpts().SkipFunctionBodies = true;
    // The semicolon ends the last declaration, so that the parser has seen all of it when the flags are read.
    const std::string text = parse_.source.str() + "\n\n;\n#include \"" + kFlagsPath + "\"\n";
    compiler.getPreprocessorOpts().addRemappedFile(
        getCurrentFile(), llvm::MemoryBuffer::getMemBufferCopy(text, parse_.request.path).release());
    return parse_.optionErrors.empty();
  }

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler, llvm::StringRef) override {
    clang::Preprocessor& preprocessor = compiler.getPreprocessor();
    SourceMap& sources = parse_.sources.emplace(compiler.getSourceManager(), compiler.getLangOpts());
    parse_.errors.emplace(compiler.getSourceManager(), sources);
    parse_.annotations.emplace(preprocessor, compiler.getASTContext(), sources);
    parse_.compiler = &compiler;
    const SourceText& text = parse_.text.emplace(compiler.getSourceManager(), compiler.getLangOpts());
    auto includes = std::make_unique<IncludeGraph>(compiler.getSourceManager(), text, parse_.request, *parse_.builtIn);
    auto macros = std::make_unique<MacroLog>(preprocessor, text, *includes);
    parse_.includes = includes.get();
    parse_.macros = macros.get();
    preprocessor.addPPCallbacks(std::move(includes));
    preprocessor.addPPCallbacks(std::move(macros));
    preprocessor.addPPCallbacks(std::make_unique<RepeatSkipper>(parse_.request, preprocessor.getHeaderSearchInfo()));
    return std::make_unique<ImportConsumer>(parse_);
  }

 private:
  Parse& parse_;
};

llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> builtInFiles(const SourceRequest& request) {
  const auto builtIn = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  builtIn->addFile(missingIntrinsics().path, 0, llvm::MemoryBuffer::getMemBufferCopy(missingIntrinsics().text));
  builtIn->addFile(kDefinitionsPath, 0,
                   llvm::MemoryBuffer::getMemBuffer(resource("templates/frontend/definitions.cuh"), kDefinitionsPath));
  for (const char* header : {"/cooperative_groups.h", "/cooperative_groups/reduce.h", "/cooperative_groups/scan.h"})
    builtIn->addFile(std::string(kStandInFolder) + header, 0,
                     llvm::MemoryBuffer::getMemBuffer(resource("templates/frontend/cooperative_groups.cuh")));
  builtIn->addFile(std::string(kStandInFolder) + "/adgen_struct_shuffles.cuh", 0,
                   llvm::MemoryBuffer::getMemBuffer(resource("templates/frontend/adgen_struct_shuffles.cuh")));
  for (const auto [path, text] : resourcesIn("templates/frontend/cub/"))
    builtIn->addFile(kStandInFolder + std::string(path.substr(path.find("/cub/"))), 0,
                     llvm::MemoryBuffer::getMemBuffer(text));
  std::string flags;
  for (const std::string& path : request.includedAhead) flags += "#include \"" + path + "\"\n";
  flags += Annotations::trailer(request.directives);
  builtIn->addFile(kFlagsPath, 0, llvm::MemoryBuffer::getMemBufferCopy(flags, kFlagsPath));
  return builtIn;
}

void run(Parse& parse) {
  const SourceRequest& request = parse.request;
  std::vector<std::string> command = clangCommand(request.compiler, CudaSide::Device);
  command.insert(command.begin() + 1, {"-isystem", kStandInFolder});
  command.insert(command.end(), {"-fsyntax-only", "-nocudalib", "-fno-caret-diagnostics", "-D__ADGEN__", "-include",
                                 kDefinitionsPath, "--", request.path});
  const auto disk = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(
      llvm::makeIntrusiveRefCnt<OwnHeaderHider>(request.ownHeader));
  disk->pushOverlay(parse.builtIn);
  const auto files = llvm::makeIntrusiveRefCnt<clang::FileManager>(clang::FileSystemOptions(), disk);
  ErrorCollector errors(parse);
  clang::tooling::ToolInvocation invocation(command, std::make_unique<ImportAction>(parse), files.get());
  invocation.setDiagnosticConsumer(&errors);
  invocation.run();
}

}  // namespace

Imported importModule(const SourceRequest& request, const RuleSet& rules) {
  const auto source = sourceDisk()->getBufferForFile(request.path);
  if (!source)
    throw UsageError("can't read " + quote(request.path) + ": " + source.getError().message() + "; check the path");
  // Clang says this itself of a header, but not of the file that it is handed in memory.
  if (llvm::hasUTF16ByteOrderMark({(*source)->getBufferStart(), (*source)->getBufferSize()}))
    refuse({}, quote(request.path) + " is in UTF-16, which Clang can't read", "save it as UTF-8");
  // Host functions are slow to parse and the likeliest to be broken, so they wait until they are seen to be needed.
  for (std::set<std::string> hostBodies;;) {
    const std::size_t known = hostBodies.size();
    Parse parse{request, rules, (*source)->getBuffer(), hostBodies, builtInFiles(request)};
    run(parse);
    if (parse.failure) std::rethrow_exception(parse.failure);
    if (parse.imported) return std::move(*parse.imported);
    if (hostBodies.size() == known)
      throw UsageError("Clang rejects the compiler options: " + parse.optionErrors + "; correct or remove them");
  }
}

}  // namespace adgen
