// From Clang's locations to adgen's, and the errors that Clang found.
#pragma once

#include <clang/AST/ASTContext.h>

#include <map>

#include "tree/stmt.h"

namespace adgen {

// The path under which flags are parsed as pragmas.
inline constexpr const char* kFlagsPath = "/adgen/flags";

class SourceMap {
 public:
  struct CompileError {
    clang::SourceLocation location;
    std::string message;
    const clang::FunctionDecl* instance = nullptr;  // of a template, if the error is this instance's alone
  };

  SourceMap(const clang::SourceManager& sources, const clang::LangOptions& language)
      : sources_(sources), language_(language) {}

  // Where the user wrote it: for a macro's body, where the macro is used.
  Location locate(clang::SourceLocation location);
  // Makes every location in a buffer of adgen's own stand for the clause that it was written for.
  void attribute(clang::FileID buffer, Location clause) { attributed_[buffer] = std::move(clause); }
  bool isUserCode(clang::SourceLocation location) const;
  bool isBefore(clang::SourceLocation a, clang::SourceLocation b) const;
  OriginPtr origin(clang::SourceRange range, bool addSemicolon);

  void addError(CompileError error);
  // Not an error, but the likely cause of any that matters.
  void addMissingHeader(clang::SourceLocation location, const std::string& name);
  const std::vector<CompileError>& errors() const { return errors_; }
  bool hasErrorsIn(const clang::FunctionDecl& function) const;
  void refuseErrorsIn(const clang::FunctionDecl& function);
  // Those in the text that adgen adds to the user's: a clause is wrong, or the file leaves a bracket open.
  void refuseErrorsInAdditions(unsigned sourceBytes);
  [[noreturn]] void refuseAll(const std::vector<CompileError>& errors);

 private:
  bool contains(const clang::FunctionDecl& function, const CompileError& error) const;

  const clang::SourceManager& sources_;
  const clang::LangOptions& language_;
  std::map<clang::FileID, std::shared_ptr<const SourceFile>> files_;
  std::map<clang::FileID, Location> attributed_;
  std::vector<CompileError> errors_, missingHeaders_;
};

// Every function and variable declared in namespaces and classes, templates' patterns included.
void forEachDeclaration(const clang::DeclContext& context,
                        llvm::function_ref<void(const clang::DeclaratorDecl&)> visit);

}  // namespace adgen
