// From Clang's locations to adgen's.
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
  bool isAttributed(clang::FileID buffer) const { return attributed_.contains(buffer); }
  bool isUserCode(clang::SourceLocation location) const;
  bool isBefore(clang::SourceLocation a, clang::SourceLocation b) const;
  OriginPtr origin(clang::SourceRange range, bool addSemicolon);

 private:
  const clang::SourceManager& sources_;
  const clang::LangOptions& language_;
  std::map<clang::FileID, std::shared_ptr<const SourceFile>> files_;
  std::map<clang::FileID, Location> attributed_;
};

}  // namespace adgen
