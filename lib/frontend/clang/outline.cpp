#include "frontend/clang/outline.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>

namespace adgen {
namespace {

namespace tok = clang::tok;
using llvm::dyn_cast;

bool hasOwnText(const clang::Decl& declaration) {
  if (declaration.isImplicit() || llvm::isa<clang::EmptyDecl, clang::AccessSpecDecl>(declaration)) return false;
  if (const auto* instance = dyn_cast<clang::ClassTemplateSpecializationDecl>(&declaration))
    return instance->isExplicitSpecialization();
  if (const auto* instance = dyn_cast<clang::VarTemplateSpecializationDecl>(&declaration))
    return instance->isExplicitSpecialization();
  if (const auto* variable = dyn_cast<clang::VarDecl>(&declaration))
    return !clang::isTemplateInstantiation(variable->getTemplateSpecializationKind());
  const auto* tag = dyn_cast<clang::TagDecl>(&declaration);
  return !tag || tag->isThisDeclarationADefinition() || !tag->isEmbeddedInDeclarator();
}

bool hasSkippedBody(const clang::Decl& declaration) {
  const auto* function = dyn_cast<clang::FunctionDecl>(&subjectOf(declaration));
  return function && function->hasSkippedBody();
}

}  // namespace

const clang::Decl& subjectOf(const clang::Decl& declaration) {
  const clang::Decl* inner = nullptr;
  if (const auto* friendship = dyn_cast<clang::FriendDecl>(&declaration)) inner = friendship->getFriendDecl();
  if (const auto* generic = dyn_cast<clang::TemplateDecl>(&declaration)) inner = generic->getTemplatedDecl();
  return inner ? subjectOf(*inner) : declaration;
}

Outline::Outline(const clang::ASTContext& ast, const SourceText& text, const IncludeGraph& includes)
    : text_(text), includes_(includes) {
  addItems(*ast.getTranslationUnitDecl(), items_);
  for (const Item& item : items_) spansByFile_[item.span.file].push_back(item.span);
}

void Outline::addItems(const clang::DeclContext& context, std::vector<Item>& items) const {
  for (const clang::Decl* declaration : context.decls()) {
    if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(declaration)) {
      addItems(*llvm::cast<clang::DeclContext>(declaration), items);
    } else if (!includes_.isStandard(declaration->getLocation()) && hasOwnText(*declaration)) {
      Item item{{declaration}, spanOf(*declaration)};
      for (; !items.empty() && items.back().span.overlaps(item.span); items.pop_back()) {
        const Item& earlier = items.back();
        item.declarations.insert(item.declarations.begin(), earlier.declarations.begin(), earlier.declarations.end());
        item.span = {item.span.file, std::min(item.span.begin, earlier.span.begin),
                     std::max(item.span.end, earlier.span.end)};
      }
      items.push_back(std::move(item));
    }
  }
}

// Clang's range leaves out some template heads and attributes, the semicolon, and a body that it skipped.
Span Outline::spanOf(const clang::Decl& declaration) const {
  clang::SourceRange range = declaration.getSourceRange();
  if (const auto* member = dyn_cast<clang::DeclaratorDecl>(&subjectOf(declaration));
      member && member->getNumTemplateParameterLists() > 0)
    range.setBegin(member->getOuterLocStart());
  if (const auto* member = dyn_cast<clang::TagDecl>(&subjectOf(declaration));
      member && member->getNumTemplateParameterLists() > 0)
    range.setBegin(member->getOuterLocStart());
  Span span = text_.of(range.isValid() ? range : declaration.getLocation());
  for (const clang::Attr* attribute : subjectOf(declaration).attrs()) {
    if (attribute->isImplicit() || attribute->isInherited() || attribute->getLocation().isInvalid()) continue;
    Span start = text_.at(attribute->getRange().getBegin());
    if (start.file != span.file || start.begin >= span.begin) continue;
    const llvm::StringRef before = text_.text({start.file, 0, start.begin});
    if (attribute->isCXX11Attribute() && attribute->getLocation().isFileID()) start.begin = before.rfind("[[");
    // A specialisation holds copies of its template's attributes.
    if (text_.text({span.file, start.begin, span.begin}).find_first_of(";{}") == llvm::StringRef::npos)
      span.begin = std::min(span.begin, start.begin);
  }
  span.end = endOf(declaration, span);
  return span;
}

unsigned Outline::endOf(const clang::Decl& declaration, const Span& range) const {
  const auto* function = dyn_cast<clang::FunctionDecl>(&subjectOf(declaration));
  const bool skipped = hasSkippedBody(declaration);
  const bool hasBody = function && function->doesThisDeclarationHaveABody() && !function->isDefaulted();
  // A macro may have supplied the rest.
  bool mayBeWhole = hasBody || declaration.getEndLoc().isMacroID() || declaration.isInvalidDecl();
  unsigned end = range.end;
  int depth = 0;
  text_.forEachToken({range.file, range.end, text_.whole(range.file).end}, [&](const RawToken& token) {
    if (token.inDirective) return true;
    if (hasBody && !skipped && token.span.begin > end) return false;
    if (mayBeWhole && !llvm::is_contained({tok::semi, tok::l_brace, tok::comma, tok::colon, tok::equal}, token.kind))
      return false;
    depth += (token.kind == tok::l_brace || token.kind == tok::l_paren) -
             (token.kind == tok::r_brace || (token.kind == tok::r_paren && depth > 0));
    if (depth < 0) return false;
    end = token.span.end;
    mayBeWhole = skipped && depth == 0 && token.kind == tok::r_brace;
    return depth > 0 || token.kind != tok::semi;
  });
  return end;
}

bool Outline::isInItem(const Span& span) const {
  const auto file = spansByFile_.find(span.file);
  return file != spansByFile_.end() &&
         llvm::any_of(file->second, [&](const Span& item) { return item.contains(span); });
}

void Outline::trim(const Item& item, const Reach& reach, Passage& passage) const {
  for (const clang::Decl* declaration : item.declarations) {
    if (!reach.contains(*declaration)) passage.bystanders.push_back(declaration);
    const auto* record = dyn_cast<clang::CXXRecordDecl>(&subjectOf(*declaration));
    if (!record || !record->isThisDeclarationADefinition()) continue;
    std::vector<Item> members;
    addItems(*record, members);
    for (const Item& member : members) {
      const bool isSeparable =
          member.span.file == passage.item->span.file && record->getBraceRange().getEnd().isFileID();
      const clang::Decl& last = *member.declarations.back();
      if (isSeparable &&
          llvm::none_of(member.declarations, [&](const clang::Decl* one) { return reach.contains(*one); }))
        passage.droppedMembers.push_back(text_.withComments(member.span));
      else if (isSeparable && hasSkippedBody(last) && last.getEndLoc().isFileID())
        passage.skippedBodies.push_back({member.span.file, text_.of(last.getSourceRange()).end, member.span.end});
      else
        trim(member, reach, passage);
    }
  }
}

std::vector<Passage> Outline::passagesOf(const Reach& reach) const {
  std::vector<Passage> passages;
  const auto isWanted = [&](const clang::Decl* declaration) {
    return reach.contains(*declaration) && !(declaration->isOutOfLine() && hasSkippedBody(*declaration));
  };
  for (const Item& item : items_)
    if (llvm::any_of(item.declarations, isWanted)) trim(item, reach, passages.emplace_back(Passage{&item}));
  return passages;
}

std::vector<Span> Outline::spansOf(const std::vector<Passage>& passages) const {
  std::vector<Span> spans;
  for (const Passage& passage : passages) {
    std::vector<Span> holes = passage.droppedMembers;
    llvm::append_range(holes, passage.skippedBodies);
    llvm::append_range(spans, without(passage.item->span, holes));
  }
  for (std::size_t next = 0; next < spans.size(); ++next)
    for (const IncludeGraph::Entry& entry : includes_.enteredFrom(spans[next]))
      spans.push_back(text_.whole(entry.file));
  return spans;
}

}  // namespace adgen
