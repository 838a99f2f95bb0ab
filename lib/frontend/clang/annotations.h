// Collects `#pragma adgen` lines and flags while Clang parses, and ties each to what it annotates.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/Lex/Preprocessor.h>

#include <exception>
#include <set>

#include "frontend/clang/source_map.h"
#include "frontend/directive.h"

namespace adgen {

// A `reverse` or `forward` line with its `check` lines, or an `adjoint` or `tangent` line.
struct Target {
  Directive directive;
  std::vector<CheckCase> checks;
  const clang::FunctionDecl* function = nullptr;  // a template's pattern
};

class Annotations {
 public:
  Annotations(clang::Preprocessor& preprocessor, const clang::ASTContext& context, SourceMap& sources);

  // The text to parse after the user's: the flags as pragmas, then the cue to resolve everything.
  static std::string trailer(const std::vector<std::string>& directives);

  // A mistake can't be thrown through Clang, so it waits for this call.
  void rethrowMistake() const;

  const std::vector<Target>& targets() const { return targets_; }
  const std::vector<Target>& adjoints() const { return adjoints_; }
  // The function itself, or one function for each `instantiate` entry.
  std::vector<const clang::FunctionDecl*> instancesOf(const Target& target) const;
  bool isInactive(const clang::DeclaratorDecl& declaration) const;
  // The `inactive` and `loop` lines in front of a statement.
  std::vector<const Directive*> before(const clang::Stmt& statement) const;
  // Refuses a line inside the function that stands before no statement.
  void refuseStraysIn(const clang::FunctionDecl& function) const;

 private:
  class Handler;
  struct Pragma {
    Directive directive;
    clang::SourceLocation at;
    clang::SourceLocation next;        // the first token after it
    clang::SourceLocation terminator;  // the first ';', '{' or '}' after it
  };

  void read(clang::SourceLocation at, const Tokens& tokens);
  void notice(const clang::Token& token);
  void resolve();
  void attach(const Pragma& pragma, const std::vector<const clang::DeclaratorDecl*>& declarations);
  void attachFlag(const Directive& flag, const std::vector<const clang::DeclaratorDecl*>& declarations);
  void addTarget(const Directive& directive, const clang::FunctionDecl& function);
  void resolveFunctionOf(Target& adjoint) const;
  void requestInstances(const Target& target);
  std::string instanceName(const Target& target, std::size_t entry) const;

  clang::Preprocessor& preprocessor_;
  const clang::ASTContext& context_;
  SourceMap& sources_;
  std::vector<Pragma> pragmas_;
  std::vector<Target> targets_, adjoints_;
  std::set<const clang::Decl*> inactive_;
  std::exception_ptr mistake_;
};

}  // namespace adgen
