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
  SourceMap(const clang::SourceManager& sources, const clang::LangOptions& language)
      : sources_(sources), language_(language) {}

  // Where the user wrote it: for a macro's body, where the macro is used.
  Location locate(clang::SourceLocation location);
  // Makes every location in a buffer of adgen's own stand for the clause that it was written for.
  void attribute(clang::FileID buffer, Location clause) { attributed_[buffer] = std::move(clause); }
  bool isUserCode(clang::SourceLocation location) const;
  bool isBefore(clang::SourceLocation a, clang::SourceLocation b) const;
  OriginPtr origin(clang::SourceRange range, bool addSemicolon);

  void addError(clang::SourceLocation location, std::string message);
  bool hasErrorsIn(const clang::FunctionDecl& function) const;
  void refuseErrorsIn(const clang::FunctionDecl& function);
  // Errors inside a function matter only if a kernel reaches it; any other could change what anything means.
  void refuseErrorsOutsideFunctions(const clang::TranslationUnitDecl& unit);

 private:
  struct CompileError {
    clang::SourceLocation location;
    std::string message;
  };
  bool contains(const clang::FunctionDecl& function, const CompileError& error) const;
  void refuseAll(const std::vector<CompileError>& errors);

  const clang::SourceManager& sources_;
  const clang::LangOptions& language_;
  std::map<clang::FileID, std::shared_ptr<const SourceFile>> files_;
  std::map<clang::FileID, Location> attributed_;
  std::vector<CompileError> errors_;
};

// Every function and variable declared in namespaces and classes, templates' patterns included.
void forEachDeclaration(const clang::DeclContext& context,
                        llvm::function_ref<void(const clang::DeclaratorDecl&)> visit);

}  // namespace adgen
