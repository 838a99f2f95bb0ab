#include "frontend/clang/annotations.h"
#include "frontend/clang/declarations.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/Expr.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Lex/Pragma.h>

namespace adgen {
namespace {

using Declarations = std::vector<const clang::DeclaratorDecl*>;

constexpr const char* kEndOfFlags = "end_of_flags";

bool isNamed(const clang::FunctionDecl& function, const std::string& name) {
  return fullNameOf(function).ends_with("::" + name);
}

bool startsStatement(const clang::Stmt* statement, clang::SourceLocation at, bool mayBeOne) {
  if (!statement) return false;
  if (mayBeOne && statement->getBeginLoc() == at) return true;
  const bool holdsStatements = !llvm::isa<clang::Expr, clang::DeclStmt, clang::ReturnStmt>(statement);
  return holdsStatements && llvm::any_of(statement->children(),
                                         [&](const clang::Stmt* child) { return startsStatement(child, at, true); });
}

}  // namespace

class Annotations::Handler : public clang::PragmaHandler {
 public:
  explicit Handler(Annotations& annotations) : PragmaHandler("adgen"), annotations_(annotations) {}

  void HandlePragma(clang::Preprocessor& preprocessor, clang::PragmaIntroducer introducer, clang::Token&) override {
    Tokens tokens;
    int depth = 0;
    for (clang::Token token{};;) {
      // Macros are expanded only inside clauses, so that a user's `size` or `block` can't replace a clause's word.
      depth > 0 ? preprocessor.Lex(token) : preprocessor.LexUnexpandedToken(token);
      if (token.is(clang::tok::eod)) break;
      depth += static_cast<int>(token.is(clang::tok::l_paren)) - static_cast<int>(token.is(clang::tok::r_paren));
      const auto kind = token.isLiteral()           ? Token::Kind::Literal
                        : token.getIdentifierInfo() ? Token::Kind::Word
                                                    : Token::Kind::Symbol;
      tokens.push_back({kind, preprocessor.getSpelling(token), annotations_.sources_.locate(token.getLocation()),
                        token.hasLeadingSpace()});
    }
    try {
      if (!annotations_.mistake_) annotations_.read(introducer.Loc, tokens);
    } catch (...) {
      annotations_.mistake_ = std::current_exception();
    }
  }

 private:
  Annotations& annotations_;
};

Annotations::Annotations(clang::Preprocessor& preprocessor, const clang::ASTContext& context, SourceMap& sources)
    : preprocessor_(preprocessor), context_(context), sources_(sources) {
  preprocessor.AddPragmaHandler(std::make_unique<Handler>(*this).release());
  preprocessor.setTokenWatcher([this](const clang::Token& token) { notice(token); });
}

std::string Annotations::trailer(const std::vector<std::string>& directives) {
  std::string text;
  for (std::string line : directives) {
    std::ranges::replace_if(line, [](char c) { return c == '\n' || c == '\r' || c == '\\'; }, ' ');
    text += "#pragma adgen " + line + "\n";
  }
  return text + "#pragma adgen " + kEndOfFlags + "\n";
}

void Annotations::rethrowMistake() const {
  if (mistake_) std::rethrow_exception(mistake_);
}

void Annotations::read(clang::SourceLocation at, const Tokens& tokens) {
  const bool isFlag = at.isFileID() && context_.getSourceManager().getBufferName(at) == kFlagsPath;
  if (isFlag && tokens.front().text == kEndOfFlags) return resolve();
  pragmas_.push_back({parseDirective(tokens, sources_.locate(at), isFlag), at});
}

void Annotations::notice(const clang::Token& token) {
  if (token.isAnnotation()) return;
  for (Pragma& pragma : llvm::reverse(pragmas_)) {
    if (pragma.terminator.isValid()) break;
    if (pragma.next.isInvalid()) pragma.next = token.getLocation();
    if (token.isOneOf(clang::tok::semi, clang::tok::l_brace, clang::tok::r_brace))
      pragma.terminator = token.getLocation();
  }
}

// Runs while the parser is still going, so that the instances that `instantiate` asks for can be parsed too.
void Annotations::resolve() {
  Declarations declarations;
  forEachDeclaration(*context_.getTranslationUnitDecl(), [&](const clang::DeclaratorDecl& declaration) {
    if (sources_.isUserCode(declaration.getLocation()) || declaration.hasAttr<clang::CUDAGlobalAttr>())
      declarations.push_back(&declaration);
  });
  for (const Pragma& pragma : pragmas_)
    pragma.directive.target ? attachFlag(pragma.directive, declarations) : attach(pragma, declarations);
  for (const Target& target : llvm::concat<const Target>(targets_, adjoints_)) requestInstances(target);
  for (Target& adjoint : adjoints_) resolveFunctionOf(adjoint);
}

// Gives `of` its full name, as C++ would look it up beside the adjoint.
void Annotations::resolveFunctionOf(Target& adjoint) const {
  ClauseText& name = adjoint.directive.of.value();
  std::map<std::string, const clang::FunctionDecl*> candidates;
  forEachDeclaration(*context_.getTranslationUnitDecl(), [&](const clang::DeclaratorDecl& declaration) {
    const auto* function = llvm::dyn_cast<clang::FunctionDecl>(&declaration);
    if (function && function->getIdentifier() && llvm::StringRef(name.text).ends_with(function->getName()))
      candidates[fullNameOf(*function)] = function;
  });
  for (std::string scope = fullNameOf(*adjoint.function); !scope.empty();) {
    scope.erase(scope.rfind("::"));
    const auto found = candidates.find(scope + "::" + name.text);
    if (found == candidates.end()) continue;
    if (const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(found->second); method && !method->isStatic())
      refuse(name.location, quote(name.text) + " is a member function, which can't have a supplied adjoint",
             "move its work into a plain __device__ function, and supply the adjoint of that");
    name.text = found->first;
    return;
  }
  refuse(name.location, "there is no function named " + quote(name.text) + " here",
         "check the spelling, or qualify it with its namespace");
}

void Annotations::attach(const Pragma& pragma, const Declarations& declarations) {
  const Directive& directive = pragma.directive;
  const auto found = llvm::find_if(declarations, [&](const clang::DeclaratorDecl* declaration) {
    return sources_.isBefore(pragma.at, declaration->getLocation()) &&
           sources_.isBefore(declaration->getLocation(), pragma.terminator);
  });
  const clang::DeclaratorDecl* declaration = found == declarations.end() ? nullptr : *found;
  if (directive.kind == Directive::Kind::Inactive) {
    if (declaration) inactive_.insert(declaration->getCanonicalDecl());
  } else if (directive.kind == Directive::Kind::Loop) {
    if (declaration) refuse(directive.location, "'loop' doesn't stand before a loop", "move it to the line above one");
  } else if (!llvm::isa_and_nonnull<clang::FunctionDecl>(declaration)) {
    refuse(directive.location, "this line doesn't stand before a function",
           "move it to just above the kernel, ahead of any 'template' line");
  } else if (directive.kind != Directive::Kind::Check) {
    addTarget(directive, *llvm::cast<clang::FunctionDecl>(declaration));
  } else if (targets_.empty() || targets_.back().function->getCanonicalDecl() != declaration->getCanonicalDecl()) {
    refuse(directive.location, "this 'check' has no 'reverse' or 'forward' line above it",
           "add one before the same function");
  } else {
    targets_.back().checks.push_back(directive.check);
  }
}

void Annotations::attachFlag(const Directive& flag, const Declarations& declarations) {
  const auto& [name, location] = flag.target.value();
  if (flag.kind == Directive::Kind::Check) {
    const auto isMeant = [&](const Target& target) {
      const auto& launcher = target.directive.clauses.name;
      return isNamed(*target.function, name) || (launcher && launcher->text == name);
    };
    if (llvm::none_of(targets_, isMeant))
      refuse(location, "nothing differentiates " + quote(name), "add --reverse '" + name + " ...'");
    for (Target& target : llvm::make_filter_range(targets_, isMeant)) target.checks.push_back(flag.check);
    return;
  }
  std::set<const clang::FunctionDecl*> matches;
  std::vector<std::string> kernels;
  for (const clang::DeclaratorDecl* declaration : declarations) {
    const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
    if (function && isNamed(*function, name) && !function->getPrimaryTemplate())
      matches.insert(function->getCanonicalDecl());
    if (declaration->hasAttr<clang::CUDAGlobalAttr>()) kernels.push_back(declaration->getNameAsString());
  }
  if (matches.empty())
    refuse(location, "there is no function named " + quote(name) + suggestion(name, kernels),
           "check the spelling, and any -D option that the kernel depends on");
  if (matches.size() > 1)
    refuse(location, "several functions are named " + quote(name),
           "qualify it with its namespace, or put '#pragma adgen reverse' before the one that you mean");
  addTarget(flag, **matches.begin());
}

void Annotations::addTarget(const Directive& directive, const clang::FunctionDecl& function) {
  const std::string name = quote(function.getNameAsString());
  if (llvm::isa<clang::CXXMethodDecl>(function) || !function.getIdentifier() || function.isVariadic())
    refuse(sources_.locate(function.getLocation()),
           name + " is a member, an operator or variadic, so its adjoint would have no name to call",
           "put the line before a plain function that calls it");
  const std::vector<ClauseText>& instances = directive.clauses.instances;
  if (function.getDescribedFunctionTemplate() && instances.empty())
    refuse(directive.location, name + " is a template", "say which instances you need: instantiate(<float>, <double>)");
  if (!function.getDescribedFunctionTemplate() && !instances.empty())
    refuse(instances.front().location, name + " is not a template", "remove 'instantiate'");
  if (directive.kind == Directive::Kind::Supply && !isHostFunction(function)) {
    if (directive.mode == Mode::Forward)
      refuse(directive.location, "'tangent' is for host functions",
             "supply the adjoint of a __device__ function, or give it a rule: either serves both modes");
    if (function.hasAttr<clang::CUDAGlobalAttr>() || !function.getReturnType()->isVoidType())
      refuse(directive.location, name + " is no adjoint",
             "put the line before a __device__ function that returns void");
  }
  (directive.kind == Directive::Kind::Supply ? adjoints_ : targets_).push_back({directive, {}, &function});
}

std::string Annotations::instanceName(const Target& target, std::size_t entry) const {
  const bool isAdjoint = target.directive.kind == Directive::Kind::Supply;
  return (isAdjoint ? "adgen_adjoint_" : "adgen_instance_") +
         std::to_string(&target - (isAdjoint ? adjoints_ : targets_).data()) + "_" + std::to_string(entry);
}

void Annotations::requestInstances(const Target& target) {
  for (const auto& [entry, arguments] : llvm::enumerate(target.directive.clauses.instances)) {
    std::string text = "static auto " + instanceName(target, entry) + " = &" + target.function->getNameAsString() +
                       arguments.text + ";";
    const std::vector<std::string> spaces = namespacesOf(*target.function);
    for (const std::string& space : llvm::reverse(spaces)) text.insert(0, "namespace " + space + " {").append("}");
    const clang::FileID buffer = preprocessor_.getSourceManager().createFileID(
        llvm::MemoryBuffer::getMemBufferCopy(text + "\n"), clang::SrcMgr::C_User, 0, 0, pragmas_.back().at);
    sources_.attribute(buffer, arguments.location);
    preprocessor_.EnterSourceFile(buffer, nullptr, {});
  }
}

std::vector<const clang::FunctionDecl*> Annotations::instancesOf(const Target& target) const {
  std::vector<const clang::FunctionDecl*> instances(target.directive.clauses.instances.size());
  if (instances.empty()) return {target.function};
  forEachDeclaration(*context_.getTranslationUnitDecl(), [&](const clang::DeclaratorDecl& declaration) {
    for (std::size_t entry = 0; entry < instances.size(); ++entry) {
      if (!declaration.getIdentifier() || declaration.getName() != instanceName(target, entry)) continue;
      const auto* address =
          llvm::cast<clang::UnaryOperator>(llvm::cast<clang::VarDecl>(declaration).getInit()->IgnoreImplicit());
      instances[entry] = llvm::cast<clang::FunctionDecl>(address->getSubExpr()->getReferencedDeclOfCallee());
    }
  });
  return instances;
}

bool Annotations::isInactive(const clang::DeclaratorDecl& declaration) const {
  const auto* function = llvm::dyn_cast<clang::FunctionDecl>(&declaration);
  const clang::FunctionDecl* pattern = function ? function->getTemplateInstantiationPattern(false) : nullptr;
  return inactive_.contains(declaration.getCanonicalDecl()) ||
         (pattern && inactive_.contains(pattern->getCanonicalDecl()));
}

std::vector<const Directive*> Annotations::before(const clang::Stmt& statement) const {
  std::vector<const Directive*> found;
  for (const Pragma& pragma : pragmas_)
    if (pragma.next.isValid() && pragma.next == statement.getBeginLoc()) found.push_back(&pragma.directive);
  return found;
}

void Annotations::refuseStraysIn(const clang::FunctionDecl& function) const {
  const clang::FunctionDecl* pattern = function.getTemplateInstantiationPattern();
  const clang::Stmt* body = (pattern ? pattern : &function)->getBody();
  if (!body) return;
  for (const Pragma& pragma : pragmas_)
    if (sources_.isBefore(body->getBeginLoc(), pragma.at) && sources_.isBefore(pragma.at, body->getEndLoc()) &&
        !startsStatement(body, pragma.next, false))
      refuse(pragma.directive.location, "this line doesn't stand before a statement",
             "move it to just above the statement that it is meant for");
}

}  // namespace adgen
