// Clang's code generator stops at the first error anywhere in a file. So it is given diagnostics of its own here, and
// is shown only the declarations that are sound.
#include "compile/compile.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclCXX.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

#include "compile/memory_files.h"
#include "compile/versions.h"

namespace adgen {
namespace {

// Host code registers its kernels and variables only if it is given a GPU binary to register them with.
constexpr const char* kGpuBinary = "adgen_no_code.fatbin";

// What the parts of one compilation share.
struct Job {
  const Unit& unit;
  CudaSide side;
  Compiled result;
  std::vector<clang::SourceLocation> errorLocations;

  bool failed() const {
    return llvm::any_of(result.errors, [](const CompileError& error) { return !error.tolerated; });
  }

  bool isInMemory(const clang::SourceManager& sources, clang::SourceLocation location) const {
    return isMemoryFile(unit.memoryFiles, sources.getFilename(sources.getExpansionLoc(location)));
  }

  std::shared_ptr<const SourceFile> remember(const clang::SourceManager& sources, clang::FileID id) {
    const std::string path = sources.getBufferName(sources.getLocForStartOfFile(id)).str();
    const clang::OptionalFileEntryRef entry = sources.getFileEntryRefForID(id);
    const std::string name = entry ? entry->getName().str() : path;
    std::shared_ptr<const SourceFile>& file = result.files[name];
    if (!file) file = std::make_shared<const SourceFile>(SourceFile{name, sources.getBufferData(id).str()});
    return file;
  }
};

class ErrorCollector : public clang::DiagnosticConsumer {
 public:
  explicit ErrorCollector(Job& job) : job_(job) {}

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic& info) override {
    if (level != clang::DiagnosticsEngine::Note) afterError_ = level >= clang::DiagnosticsEngine::Error;
    if (!afterError_) return;
    if (level != clang::DiagnosticsEngine::Note) addError(info);
    if (!isLocated(info)) return;
    const clang::PresumedLoc origin = info.getSourceManager().getPresumedLoc(info.getLocation());
    if (origin.isValid()) job_.result.errors.back().origins.emplace_back(origin.getFilename());
  }

 private:
  static bool isLocated(const clang::Diagnostic& info) {
    return info.hasSourceManager() && info.getLocation().isValid();
  }

  void addError(const clang::Diagnostic& info) {
    llvm::SmallString<128> message;
    info.FormatDiagnostic(message);
    CompileError& error = job_.result.errors.emplace_back();
    error.diagnostic.message = message.str();
    if (!isLocated(info)) return;
    const clang::SourceManager& sources = info.getSourceManager();
    const clang::SourceLocation at = sources.getExpansionLoc(info.getLocation());
    error.diagnostic.location = {job_.remember(sources, sources.getFileID(at)), sources.getExpansionLineNumber(at),
                                 sources.getExpansionColumnNumber(at)};
    error.tolerated = job_.unit.onlyReached && !job_.isInMemory(sources, at);
    job_.errorLocations.push_back(at);
  }

  Job& job_;
  bool afterError_ = false;
};

class FileCollector : public clang::PPCallbacks {
 public:
  FileCollector(Job& job, const clang::SourceManager& sources) : job_(job), sources_(sources) {}

  void LexedFileChanged(clang::FileID id, LexedFileChangeReason reason, clang::SrcMgr::CharacteristicKind kind,
                        clang::FileID, clang::SourceLocation) override {
    const clang::OptionalFileEntryRef entry = sources_.getFileEntryRefForID(id);
    if (reason != LexedFileChangeReason::EnterFile || kind != clang::SrcMgr::C_User || !entry) return;
    job_.remember(sources_, id);
  }

 private:
  Job& job_;
  const clang::SourceManager& sources_;
};

bool holdsErrors(const clang::Stmt* statement) {
  if (!statement) return false;
  if (const auto* expression = llvm::dyn_cast<clang::Expr>(statement); expression && expression->containsErrors())
    return true;
  if (const auto* declarations = llvm::dyn_cast<clang::DeclStmt>(statement))
    if (llvm::any_of(declarations->decls(), [](const clang::Decl* d) { return d->isInvalidDecl(); })) return true;
  return llvm::any_of(statement->children(), holdsErrors);
}

class SoundCodeGenerator : public clang::ASTConsumer {
 public:
  SoundCodeGenerator(Job& job, clang::CompilerInstance& compiler)
      : job_(job),
        sources_(compiler.getSourceManager()),
        diagnostics_(compiler.getDiagnostics().getDiagnosticIDs(), diagnosticOptionsOf(compiler),
                     &compiler.getDiagnosticClient(), /*ShouldOwnClient=*/false),
        generator_(clang::CreateLLVMCodeGen(diagnostics_, job.unit.path, &compiler.getVirtualFileSystem(),
                                            compiler.getHeaderSearchOpts(), compiler.getPreprocessorOpts(),
                                            compiler.getCodeGenOpts(), *job.result.context)) {
    diagnostics_.setSourceManager(&sources_);
  }

  void Initialize(clang::ASTContext& context) override { generator_->Initialize(context); }

  bool shouldSkipFunctionBody(clang::Decl* declaration) override {
    const clang::FunctionDecl* function = declaration->getAsFunction();
    if (!function || function->hasAttr<clang::CUDAGlobalAttr>()) return false;
    const bool onDevice = function->hasAttr<clang::CUDADeviceAttr>();
    if (job_.side == CudaSide::Host) return onDevice && !function->hasAttr<clang::CUDAHostAttr>();
    // The host code that is reached instantiates kernel templates.
    return !onDevice && job_.unit.onlyReached && !job_.unit.reachesHostCode &&
           !job_.isInMemory(sources_, function->getLocation());
  }

  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    for (clang::Decl* declaration : group) generate(*declaration);
    errorsSeen_ = job_.errorLocations.size();
    return true;
  }

  void HandleInlineFunctionDefinition(clang::FunctionDecl* function) override {
    if (keepIfSound(*function)) generator_->HandleInlineFunctionDefinition(function);
  }

  void HandleTagDeclDefinition(clang::TagDecl* tag) override {
    if (!tag->isInvalidDecl()) generator_->HandleTagDeclDefinition(tag);
  }

  void HandleCXXStaticMemberVarInstantiation(clang::VarDecl* variable) override {
    if (isSound(*variable)) generator_->HandleCXXStaticMemberVarInstantiation(variable);
  }

  void HandleVTable(clang::CXXRecordDecl* record) override {
    if (!record->isInvalidDecl()) generator_->HandleVTable(record);
  }

  void HandleTranslationUnit(clang::ASTContext& context) override {
    if (job_.failed()) return;
    generator_->HandleTranslationUnit(context);
    if (!generator_->GetModule()) {
      for (CompileError& error : job_.result.errors) error.tolerated = false;
      return;
    }
    for (llvm::Function& function : *generator_->GetModule()) {
      const clang::Decl* declaration = generator_->GetDeclForMangledName(function.getName());
      if (declaration && sources_.isInSystemHeader(declaration->getLocation())) llvm::stripDebugInfo(function);
    }
    job_.result.module = std::unique_ptr<llvm::Module>(generator_->ReleaseModule());
  }

 private:
  void generate(clang::Decl& declaration) {
    if (job_.failed() || declaration.isInvalidDecl()) return;
    if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(declaration)) {
      for (clang::Decl* member : llvm::cast<clang::DeclContext>(declaration).decls()) generate(*member);
      return;
    }
    if (auto* variable = llvm::dyn_cast<clang::VarDecl>(&declaration); variable && !isSound(*variable)) return;
    if (auto* function = llvm::dyn_cast<clang::FunctionDecl>(&declaration)) {
      if (!keepIfSound(*function)) return;
      if (waitsToBeReached(*function)) function->setImplicitlyInline();
    }
    generator_->HandleTopLevelDecl(clang::DeclGroupRef(&declaration));
  }

  bool waitsToBeReached(const clang::FunctionDecl& function) const {
    return job_.unit.onlyReached && function.doesThisDeclarationHaveABody() &&
           !function.hasAttr<clang::CUDAGlobalAttr>() && !job_.isInMemory(sources_, function.getLocation());
  }

  static bool isSound(const clang::VarDecl& variable) {
    return !variable.isInvalidDecl() && !holdsErrors(variable.getInit());
  }

  // A function with errors loses its body, so that whoever calls it finds it undefined.
  bool keepIfSound(clang::FunctionDecl& function) const {
    if (job_.errorLocations.empty() || !function.doesThisDeclarationHaveABody()) return true;
    const clang::CharSourceRange range = sources_.getExpansionRange(function.getSourceRange());
    // Instances of a template share their range, so only the latest errors can be this one's.
    const auto errors =
        llvm::ArrayRef(job_.errorLocations).drop_front(function.isTemplateInstantiation() ? errorsSeen_ : 0);
    const bool holdsError = range.isValid() && llvm::any_of(errors, [&](clang::SourceLocation error) {
                              return sources_.isPointWithin(error, range.getBegin(), range.getEnd());
                            });
    if (!holdsError && !function.isInvalidDecl() && !holdsErrors(function.getBody())) return true;
    function.setBody(nullptr);
    return false;
  }

  Job& job_;
  clang::SourceManager& sources_;
  clang::DiagnosticsEngine diagnostics_;
  std::unique_ptr<clang::CodeGenerator> generator_;
  std::size_t errorsSeen_ = 0;
};

class GenerateIr : public clang::ASTFrontendAction {
 public:
  explicit GenerateIr(Job& job) : job_(job) {}

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler, llvm::StringRef) override {
    compiler.getPreprocessor().addPPCallbacks(std::make_unique<FileCollector>(job_, compiler.getSourceManager()));
    return std::make_unique<SoundCodeGenerator>(job_, compiler);
  }

 private:
  Job& job_;
};

std::shared_ptr<clang::CompilerInvocation> parseOptions(Job& job, ErrorCollector& errors,
                                                        llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> disk) {
  std::vector<std::string> command = clangCommand(job.unit.options, job.side);
  command.insert(command.end(), {"--no-offload-new-driver", "-O0", "-gline-tables-only", "-fno-discard-value-names",
                                 "-fsyntax-only", "--", job.unit.path});
  std::vector<const char*> words;
  for (const std::string& word : command) words.push_back(word.c_str());

  clang::CompilerInstance driver;  // only for its diagnostics
  connect(driver, disk, errors);
  clang::CreateInvocationOptions how;
  how.Diags = &driver.getDiagnostics();
  how.VFS = std::move(disk);
  std::shared_ptr<clang::CompilerInvocation> invocation = clang::createInvocation(words, how);
  if (!job.result.errors.empty())
    throw UsageError(job.result.errors.front().diagnostic.message + "; correct or remove that option");
  if (!invocation) throw UsageError("Clang rejects the compiler options; correct or remove them");

  invocation->getFrontendOpts().DisableFree = false;
  invocation->getFrontendOpts().SkipFunctionBodies = true;
  invocation->getDiagnosticOpts().ShowCarets = false;  // or Clang prints how many errors there were
  invocation->getCodeGenOpts().DisableO0ImplyOptNone = true;
  invocation->getCodeGenOpts().ClearASTBeforeBackend = false;
  invocation->getCodeGenOpts().DebugCompilationDir = ".";  // keeps paths as they were spelled
  if (job.side == CudaSide::Host) invocation->getCodeGenOpts().CudaGpuBinaryFileName = kGpuBinary;
  return invocation;
}

}  // namespace

Compiled::Compiled() : context(std::make_unique<llvm::LLVMContext>()) {}
Compiled::Compiled(Compiled&&) noexcept = default;
Compiled::~Compiled() = default;

Compiled compileToIr(const Unit& unit, CudaSide side) {
  Job job{unit, side};
  std::vector<SourceFile> files = unit.memoryFiles;
  files.insert(files.end(), {{kGpuBinary, ""}, missingIntrinsics()});
  const llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> disk = diskWith(files);
  ErrorCollector errors(job);

  clang::CompilerInstance compiler;
  compiler.getInvocation() = *parseOptions(job, errors, disk);
  connect(compiler, disk, errors);
  compiler.getDiagnostics().setFatalsAsError(true);  // a missing #include must not stop templates being instantiated
  GenerateIr action(job);
  compiler.ExecuteAction(action);
  return std::move(job.result);
}

}  // namespace adgen
