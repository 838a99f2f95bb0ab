#include "frontend/clang/source_map.h"

#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Lex/Lexer.h>
#include <llvm/ADT/StringExtras.h>

namespace adgen {
namespace {

constexpr std::size_t kLongestQuotation = 80;
constexpr std::size_t kMostErrorsShown = 10;

// A backslash could continue the comment onto the next line, and other bytes depend on the file's encoding.
std::string commentSafe(const std::string& text) {
  std::string safe;
  for (const char c : text)
    if (llvm::isPrint(c) && c != '\\') safe += c;
  return safe.size() > kLongestQuotation
             ? safe.substr(0, safe.rfind(' ', kLongestQuotation - 4)).substr(0, kLongestQuotation) + " ..."
             : safe;
}

}  // namespace

Location SourceMap::locate(clang::SourceLocation location) {
  if (location.isInvalid()) return {};
  location = sources_.getFileLoc(location);
  const clang::FileID id = sources_.getFileID(location);
  if (const auto clause = attributed_.find(id); clause != attributed_.end()) return clause->second;
  auto& file = files_[id];
  if (!file) {
    llvm::StringRef path = sources_.getBufferName(location);
    if (id != sources_.getMainFileID()) path.consume_front("./");
    file = std::make_shared<const SourceFile>(
        SourceFile{path == kFlagsPath ? "<command line>" : path.str(), sources_.getBufferData(id).str()});
  }
  return {file, sources_.getSpellingLineNumber(location), sources_.getSpellingColumnNumber(location)};
}

bool SourceMap::isUserCode(clang::SourceLocation location) const {
  return location.isValid() && !sources_.isInSystemHeader(sources_.getExpansionLoc(location));
}

bool SourceMap::isBefore(clang::SourceLocation a, clang::SourceLocation b) const {
  return a.isValid() && b.isValid() && sources_.isBeforeInTranslationUnit(a, b);
}

OriginPtr SourceMap::origin(clang::SourceRange range, bool addSemicolon) {
  const clang::CharSourceRange written = sources_.getExpansionRange(range);
  const auto [file, first] = sources_.getDecomposedLoc(written.getBegin());
  const llvm::StringRef buffer = sources_.getBufferData(file);
  clang::Lexer lexer(sources_.getLocForStartOfFile(file), language_, buffer.begin(), buffer.begin() + first,
                     buffer.end());
  std::string text;
  clang::Token token{};
  for (lexer.LexFromRawLexer(token);
       token.isNot(clang::tok::eof) && token.getLocation() <= written.getEnd() && text.size() <= kLongestQuotation;
       lexer.LexFromRawLexer(token)) {
    if (!text.empty() && (token.hasLeadingSpace() || token.isAtStartOfLine())) text += ' ';
    text += clang::Lexer::getSpelling(token, sources_, language_);
  }
  if (addSemicolon && !text.ends_with(';')) text += ';';
  return std::make_shared<const Origin>(Origin{locate(written.getBegin()), commentSafe(text)});
}

void SourceMap::addError(CompileError error) {
  if (error.location.isValid()) error.location = sources_.getExpansionLoc(error.location);
  errors_.push_back(std::move(error));
}

void SourceMap::addMissingHeader(clang::SourceLocation location, const std::string& name) {
  missingHeaders_.push_back({location, quote(name) + " file not found, which is the likely cause"});
}

bool SourceMap::contains(const clang::FunctionDecl& function, const CompileError& error) const {
  if (error.instance) return clang::declaresSameEntity(error.instance, &function);
  const clang::FunctionDecl* pattern = function.getTemplateInstantiationPattern();
  const clang::CharSourceRange range = sources_.getExpansionRange((pattern ? pattern : &function)->getSourceRange());
  return error.location.isValid() && range.isValid() && !isBefore(error.location, range.getBegin()) &&
         !isBefore(range.getEnd(), error.location);
}

bool SourceMap::hasErrorsIn(const clang::FunctionDecl& function) const {
  return function.isInvalidDecl() ||
         llvm::any_of(errors_, [&](const CompileError& e) { return contains(function, e); });
}

void SourceMap::refuseErrorsIn(const clang::FunctionDecl& function) {
  if (!hasErrorsIn(function)) return;
  std::vector<CompileError> inside = errors_;
  std::erase_if(inside, [&](const CompileError& error) { return !contains(function, error); });
  refuseAll(inside.empty() ? errors_ : inside);
}

void SourceMap::refuseErrorsInAdditions(unsigned sourceBytes) {
  std::vector<CompileError> added = errors_;
  std::erase_if(added, [&](const CompileError& error) {
    if (error.location.isInvalid()) return false;
    const auto [file, offset] = sources_.getDecomposedLoc(error.location);
    return file == sources_.getMainFileID() ? offset < sourceBytes : !attributed_.contains(file);
  });
  if (!added.empty()) refuseAll(added);
}

void SourceMap::refuseAll(const std::vector<CompileError>& errors) {
  std::vector<Diagnostic> diagnostics;
  for (const std::vector<CompileError>* list : {&errors, &std::as_const(missingHeaders_)})
    for (const CompileError& error : llvm::ArrayRef(*list).take_front(kMostErrorsShown))
      diagnostics.push_back({locate(error.location), error.message, ""});
  diagnostics.back().remedy =
      "what the kernel uses must compile: correct it, or pass the -I and -D options that your build uses";
  throw Refusal(diagnostics);
}

void forEachDeclaration(const clang::DeclContext& context,
                        llvm::function_ref<void(const clang::DeclaratorDecl&)> visit) {
  for (const clang::Decl* declaration : context.decls()) {
    if (const auto* befriended = llvm::dyn_cast<clang::FriendDecl>(declaration))
      declaration = befriended->getFriendDecl();
    if (const auto* generic = llvm::dyn_cast_or_null<clang::TemplateDecl>(declaration))
      declaration = generic->getTemplatedDecl();
    if (llvm::isa_and_nonnull<clang::FunctionDecl, clang::VarDecl>(declaration))
      visit(*llvm::cast<clang::DeclaratorDecl>(declaration));
    else if (const auto* inner = llvm::dyn_cast_or_null<clang::DeclContext>(declaration))
      forEachDeclaration(*inner, visit);
  }
}

}  // namespace adgen
