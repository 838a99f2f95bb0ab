// Where each declaration outside the standard headers is written.
#pragma once

#include "frontend/clang/reach.h"

namespace adgen {

// The text of a declaration, or of several that share it, as a typedef and its struct or a macro's products do.
struct Item {
  std::vector<const clang::Decl*> declarations;
  Span span;
};

// An item at namespace scope, as far as it is reached.
struct Passage {
  const Item* item = nullptr;
  std::vector<Span> droppedMembers;
  std::vector<Span> skippedBodies;             // of members that stay declared
  std::vector<const clang::Decl*> bystanders;  // not reached, but their text can't be taken out
};

class Outline {
 public:
  Outline(const clang::ASTContext& ast, const SourceText& text, const IncludeGraph& includes);

  // Those at namespace scope, in the order of the parse.
  const std::vector<Item>& items() const { return items_; }
  bool isInItem(const Span& span) const;
  std::vector<Passage> passagesOf(const Reach& reach) const;
  // All the text that the passages keep, with that of the files which they include.
  std::vector<Span> spansOf(const std::vector<Passage>& passages) const;
  Span spanOf(const clang::Decl& declaration) const;

 private:
  void addItems(const clang::DeclContext& context, std::vector<Item>& items) const;
  unsigned endOf(const clang::Decl& declaration, const Span& range) const;
  void trim(const Item& item, const Reach& reach, Passage& passage) const;

  const SourceText& text_;
  const IncludeGraph& includes_;
  std::vector<Item> items_;
  std::map<clang::FileID, std::vector<Span>> spansByFile_;
};

// The function, class or variable that a template or a friend declaration stands for; else the declaration itself.
const clang::Decl& subjectOf(const clang::Decl& declaration);

}  // namespace adgen
