#include "frontend/clang/excerpt.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>

#include "frontend/clang/excerpt_text.h"
#include "frontend/clang/private_copy.h"

namespace adgen {
namespace {

using llvm::dyn_cast;
using Scopes = std::vector<std::string>;  // what stands before each opening brace, outermost first

// One attempt at the excerpt, which may find that more is needed.
class ExcerptWriter {
 public:
  ExcerptWriter(const ParsedFile& file, const Reach& reach, Excerpt kind)
      : file_(file), reach_(reach), kind_(kind), provided_(file.includes.includedByFlags()), copier_(file, provided_) {}

  std::string write() {
    for (const clang::Decl* declaration : reach_.declarations())
      if (const auto* space = dyn_cast<clang::NamespaceDecl>(declaration)) declare(*space);
    for (const Passage& passage : file_.outline.passagesOf(reach_))
      if (isCopied(*passage.item)) write(passage);
    enter({});
    text_ += copier_.finish();
    std::string includes;
    for (const std::string& header : file_.includes.headersFor(neededFiles()))
      includes += "#include <" + header + ">\n";
    return includes.empty() ? llvm::StringRef(text_).ltrim('\n').str() : includes + text_;
  }

  void addNeedsTo(Reach& reach) const {
    std::vector<const clang::Decl*> needed = bystanders_;
    for (const Item& item : file_.outline.items())
      if (const auto* directive = dyn_cast<clang::UsingDirectiveDecl>(item.declarations.front()))
        if (isOpen(*directive->getNominatedNamespace()) && isOpen(*directive->getDeclContext()))
          needed.push_back(directive);
    reach.add(needed);
    reach.addWords(copier_.unparsedWords());
  }

 private:
  bool isOpen(const clang::DeclContext& space) const {
    return llvm::is_contained(reach_.namespaces(), space.getEnclosingNamespaceContext());
  }

  // Only the derivative of a host function launches the source's kernels.
  bool isCopied(const Item& item) const {
    const auto isKernel = [](const clang::Decl* one) { return subjectOf(*one).hasAttr<clang::CUDAGlobalAttr>(); };
    return !provided_.contains(file_.includes.entryOf(file_.text.start(item.span))) &&
           (kind_ == Excerpt::WithKernels || reach_.launchesKernels() || !llvm::all_of(item.declarations, isKernel));
  }

  // Those that a macro opens inside `span` are part of the text.
  Scopes scopesAround(const clang::DeclContext* context, const Span& span) const {
    Scopes scopes;
    for (; context; context = context->getLexicalParent())
      if (const auto* space = dyn_cast<clang::NamespaceDecl>(context))
        if (!span.contains(file_.text.at(space->getBeginLoc())))
          scopes.insert(scopes.begin(), llvm::StringRef((space->isInline() ? "inline namespace " : "namespace ") +
                                                        space->getName().str())
                                            .rtrim()
                                            .str());
    return scopes;
  }

  void enter(const Scopes& scopes) {
    for (; open_.size() > scopes.size() || !std::ranges::equal(open_, llvm::ArrayRef(scopes).take_front(open_.size()));
         open_.pop_back())
      text_ += "}  // " + open_.back() + "\n";
    while (open_.size() < scopes.size()) text_ += "\n" + open_.emplace_back(scopes[open_.size()]) + " {\n";
  }

  // A using-directive or an alias may name a namespace before anything in it is copied.
  void declare(const clang::NamespaceDecl& space) {
    if (file_.includes.isStandard(space.getFirstDecl()->getLocation())) return;
    const Scopes scopes = scopesAround(&space, {});
    text_ += llvm::join(scopes, " { ") + " {" + std::string(scopes.size(), '}') + "\n";
  }

  void write(const Passage& passage) {
    const Item& item = *passage.item;
    const clang::Decl& subject = subjectOf(*item.declarations.front());
    std::vector<Edit> edits;
    if (kind_ == Excerpt::Private) edits = privatize(file_, item, provided_);
    Scopes scopes = scopesAround(item.declarations.front()->getLexicalDeclContext(), item.span);
    if (const auto* function = dyn_cast<clang::FunctionDecl>(&subject);
        function && function->isExternC() && edits.empty())
      scopes.emplace_back("extern \"C\"");
    for (const Span& member : passage.droppedMembers) edits.push_back({member});
    for (const Span& body : passage.skippedBodies) edits.push_back({body, ";"});
    llvm::append_range(bystanders_, passage.bystanders);

    auto [directives, code] = copier_.copy(file_.text.withComments(item.span), std::move(edits));
    if (!code.ends_with('\n')) code += '\n';
    if (const auto* packing = subject.getAttr<clang::MaxFieldAlignmentAttr>())
      code = "#pragma pack(push, " + std::to_string(packing->getAlignment() / 8) + ")\n" + code + "#pragma pack(pop)\n";
    enter(scopes);
    text_ += "\n" + directives + code;
  }

  FileSet neededFiles() const {
    FileSet files = copier_.macroFiles();
    for (const clang::Decl* declaration : reach_.declarations()) {
      if (llvm::isa<clang::NamespaceDecl>(declaration)) declaration = declaration->getCanonicalDecl();
      files.insert(file_.includes.entryOf(declaration->getLocation()));
      // Clang has device functions of its own, such as printf, where nvcc uses the library's declarations.
      const auto* function = dyn_cast<clang::FunctionDecl>(declaration);
      if (function && function->isExternC())
        for (const clang::NamedDecl* namesake : file_.ast.getTranslationUnitDecl()->lookup(function->getDeclName()))
          files.insert(file_.includes.entryOf(namesake->getLocation()));
    }
    return files;
  }

  const ParsedFile& file_;
  const Reach& reach_;
  Excerpt kind_;
  FileSet provided_;
  TextCopier copier_;
  Scopes open_;
  std::string text_;
  std::vector<const clang::Decl*> bystanders_;
};

}  // namespace

std::string excerptOf(const ParsedFile& file, Reach& reach, Excerpt kind) {
  for (;;) {
    const std::size_t known = reach.declarations().size();
    ExcerptWriter writer(file, reach, kind);
    std::string text = writer.write();
    writer.addNeedsTo(reach);
    if (reach.declarations().size() == known) return text;
  }
}

}  // namespace adgen
