#include "frontend/clang/parsed_file.h"

namespace adgen {

llvm::StringSet<> ParsedFile::namesUsedBy(const Reach& reach) const {
  llvm::StringSet<> names;
  names.insert_range(reach.operatorNames());
  const auto add = [&](llvm::StringRef word) {
    if (!reach.isLocalName(word) && !preprocessor.getIdentifierInfo(word)->isKeyword(ast.getLangOpts()))
      names.insert(word);
  };
  for (const Span& span : outline.spansOf(outline.passagesOf(reach))) {
    for (const RawToken& token : text.tokens(span))
      if (token.isWord() && !token.inDirective) add(token.text);
    for (const MacroUse& use : macros.usesIn(span)) {
      if (!use.definition) continue;
      for (const clang::Token& token : use.definition->tokens())
        if (const clang::IdentifierInfo* word = token.getIdentifierInfo()) add(word->getName());
    }
  }
  // A function's name counts even if some variable has it too.
  for (const clang::Decl* declaration : reach.declarations())
    if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
        function && !includes.isStandard(function->getLocation()))
      names.insert(function->getNameAsString());
  return names;
}

}  // namespace adgen
