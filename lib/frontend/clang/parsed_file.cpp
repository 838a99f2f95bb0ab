#include "frontend/clang/parsed_file.h"

namespace adgen {

llvm::StringSet<> ParsedFile::namesUsedBy(const Reach& reach) const {
  llvm::StringSet<> names;
  for (const auto& name : reach.operatorNames()) names.insert(name);
  // A variable somewhere doesn't account for a word that is called.
  const auto add = [&](llvm::StringRef word, clang::tok::TokenKind next) {
    const bool mayBeCalled = next == clang::tok::l_paren || next == clang::tok::less;
    if ((mayBeCalled || !reach.isLocalName(word)) &&
        !preprocessor.getIdentifierInfo(word)->isKeyword(ast.getLangOpts()))
      names.insert(word);
  };
  for (const Span& span : outline.spansOf(outline.passagesOf(reach))) {
    const std::vector<RawToken> tokens = text.tokens(span);
    for (const auto [at, token] : llvm::enumerate(tokens))
      if (token.isWord() && !token.inDirective)
        add(token.text, at + 1 < tokens.size() ? tokens[at + 1].kind : clang::tok::eof);
    for (const MacroUse& use : macros.usesIn(span)) {
      if (!use.definition) continue;
      const llvm::ArrayRef<clang::Token> body = use.definition->tokens();
      for (const auto [at, token] : llvm::enumerate(body))
        if (const clang::IdentifierInfo* word = token.getIdentifierInfo())
          add(word->getName(), at + 1 < body.size() ? body[at + 1].getKind() : clang::tok::l_paren);
    }
  }
  // A function's name counts even if some variable has it too.
  for (const clang::Decl* declaration : reach.declarations())
    if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
        function && !includes.isStandard(function->getLocation()))
      names.insert(function->getNameAsString());
  return names;
}

std::set<clang::FileID> ParsedFile::filesHolding(const Reach& reach) const {
  std::set<clang::FileID> files = {ast.getSourceManager().getMainFileID()};
  for (const Passage& passage : outline.passagesOf(reach)) files.insert(passage.item->span.file);
  return files;
}

}  // namespace adgen
