// Copies one function's body into the tree, inlining what it calls except for self-contained scalar helpers.
// Each group of methods below is in the file that heads it.
#pragma once

#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <llvm/Support/SaveAndRestore.h>

#include "frontend/builder.h"
#include "frontend/call_form.h"
#include "frontend/clang/annotations.h"
#include "frontend/clang/source_errors.h"
#include "frontend/clang/types.h"
#include "frontend/rule_call.h"
#include "tree/kernel.h"

namespace adgen {

// A kernel that a host function launches. Every pointer, device variable and floating-point value is an argument of it.
struct LaunchedKernel {
  std::shared_ptr<const Kernel> kernel;
  std::optional<Diagnostic> unknown;  // why it has no body
};

// What the importers of one file share.
struct ImportContext {
  const clang::ASTContext& ast;
  SourceMap& sources;
  SourceErrors& errors;
  const Annotations& annotations;
  const RuleSet& rules;
  TypeImporter types, hostTypes;
  bool isForHostCompiler = false;  // see SourceRequest
  Module module;
  std::map<const clang::FunctionDecl*, CalleePtr> helpers;  // null for one that is inlined
  std::vector<const clang::FunctionDecl*> callStack;
  std::set<std::string> hidingNames;     // names that hide a global one in generated code
  std::set<std::string> functionMacros;  // that are defined where generated code begins

  std::map<std::pair<const clang::FunctionDecl*, Mode>, LaunchedKernel> launched;

  // A function or variable at namespace scope, as generated code must spell it.
  std::string spell(const clang::NamedDecl& declaration) const;
  // False if that may name another, because of a later macro or of its template arguments.
  bool isSpelledSurely(const clang::NamedDecl& declaration) const;
  // The declarations of a possibly qualified name, seen from the global namespace.
  std::vector<const clang::NamedDecl*> lookUp(llvm::StringRef name) const;
};

// import_module.cpp
const LaunchedKernel& importLaunched(const clang::FunctionDecl& kernel, Mode mode, ImportContext& context);
// The signature of a function for which a line supplies the derivative, with these names for its parameters.
Signature suppliedSignature(const clang::FunctionDecl& function, const Target& line,
                            const std::vector<std::string>& names, ImportContext& context);

class Importer {
 public:
  // Runs `attempt` with a fresh importer until one makes no new finding.
  static void settle(ImportContext& context, llvm::function_ref<void(Importer&)> attempt);

  Block importKernel(const clang::FunctionDecl& kernel, const std::vector<RootPtr>& roots,
                     std::set<std::string> namesWithRoles, const Signature& signature);
  const std::string& doubt() const { return doubt_; }  // see Signature
  const std::vector<std::shared_ptr<Region>>& regions() const { return builder_.regions; }
  const Findings& findings() const { return builder_.findings; }
  const std::vector<std::pair<DeviceVariable, RootPtr>>& deviceVariables() const { return deviceVariables_; }
  const VarMap<Location>& volatileReads() const { return volatileReads_; }

 private:
  explicit Importer(ImportContext& context) : context_(context) {}

  struct Frame {
    std::map<const clang::Decl*, Place> variables;
    std::map<const clang::OpaqueValueExpr*, Place> shared;  // evaluated once, and used in several places
    Expr arrayPosition;                                     // while an array is copied element by element
    std::optional<Place> self;
    std::optional<Place> result;
    bool returnsReference = false;
    LabelPtr onReturn, onBreak, onContinue;
  };
  using Arguments = std::vector<const clang::Expr*>;

  class Host;  // what only host code has: see host_importer.h

  // import_stmt.cpp
  void importStmt(const clang::Stmt* stmt);
  void dispatchStmt(const clang::Stmt& stmt, const std::vector<const Directive*>& directives);
  void setOrigin(const clang::Stmt& stmt);
  void importDeclaration(const clang::Decl& declaration);
  void importBindings(const clang::Decl& declaration);
  void importIf(const clang::IfStmt& stmt);
  struct LoopParts;
  std::optional<LoopParts> partsOfLoop(const clang::Stmt& stmt);
  void importLoop(const LoopParts& parts, Loop loop);
  void importSwitch(const clang::SwitchStmt& stmt);
  void importReturn(const clang::ReturnStmt& stmt);

  void emitScope(const LabelPtr& label, llvm::function_ref<void()> build);

  // import_value.cpp
  Value value(const clang::Expr* expr);
  Expr scalar(const clang::Expr* expr);
  void discard(const clang::Expr* expr);
  // A value, or for a reference a pointer to what it binds.
  Value operand(const clang::Expr* expr, clang::QualType type);
  // Evaluates `later`, first pinning the `earlier` values if it has side effects.
  Value after(llvm::MutableArrayRef<Value> earlier, llvm::function_ref<Value()> later);
  // Evaluates operands whose order C++ leaves open. Refuses if it matters, unless the compiler's order is known.
  std::vector<Value> inAnyOrder(std::size_t count, llvm::function_ref<Value(std::size_t)> evaluate);
  Value dispatchValue(const clang::Expr& expr);
  Expr constant(const clang::Expr& expr);
  Value castValue(const clang::CastExpr& expr);
  Value unaryValue(const clang::UnaryOperator& expr);
  Value binaryValue(const clang::BinaryOperator& expr);
  Value pointerArithmetic(Op op, const Value& left, const Value& right, const TypePtr& type);
  Value logicalValue(const clang::BinaryOperator& expr);
  Value conditionalValue(const clang::ConditionalOperator& expr);
  Value functionValue(const clang::Expr* expr);
  Value statementValue(const clang::StmtExpr& expr);

  // import_class.cpp
  Place memberPlace(const Place& whole, const clang::FieldDecl& field);  // of a reference, the pointer that it is
  Place basePlace(Place whole, const clang::CastExpr& cast);
  Place basePlace(const Place& whole, const clang::CXXRecordDecl& derived, clang::QualType base);
  Value listValue(clang::QualType type, llvm::ArrayRef<clang::Expr*> given, const clang::FieldDecl* ofUnion,
                  const clang::Expr* filler);
  Value copyOf(const Place& temporary);
  Value arrayCopy(const clang::ArrayInitLoopExpr& expr);
  Value closureValue(const clang::LambdaExpr& expr);
  void bindCaptures(const clang::CXXRecordDecl& closure);
  Place constructVariable(const clang::CXXConstructExpr& expr, const std::string& name, Standing standing);
  Value construct(const clang::CXXConstructExpr& expr);
  void initializeMembers(const clang::CXXConstructorDecl& constructor, const Place& self);

  // import_place.cpp
  Place place(const clang::Expr* expr);
  Place dispatchPlace(const clang::Expr& expr);
  Place conditionalPlace(const clang::ConditionalOperator& expr);
  Place pointee(const Value& pointer) const;
  Place variablePlace(const clang::ValueDecl& declaration);
  Place globalPlace(const clang::VarDecl& variable);
  Place castPlace(const clang::CastExpr& expr);
  Place assign(const clang::BinaryOperator& expr);
  void step(const clang::UnaryOperator& expr, const Place& target);
  Place materialize(const Value& value, clang::QualType type, const void* key);

  // import_call.cpp. A call that returns a reference yields a pointer.
  Value callValue(const clang::CallExpr& expr);
  Value plainCall(const clang::CallExpr& expr);
  Value callAssignment(const clang::FunctionDecl& function, const Arguments& arguments);
  Value callFunction(const clang::FunctionDecl& function, const Arguments& arguments);
  Value inlineOrCall(const clang::FunctionDecl& function, const std::vector<Value>& arguments);
  std::vector<Value> operands(const clang::FunctionDecl& function, const Arguments& arguments);
  std::vector<Expr> scalars(const Arguments& arguments);
  Value callScalar(CalleePtr callee, const clang::FunctionDecl& function, const Arguments& arguments);
  CalleePtr helperFor(const clang::FunctionDecl& function);
  std::shared_ptr<Function> importHelper(const clang::FunctionDecl& function);
  const clang::FunctionDecl& definitionOf(const clang::FunctionDecl& function);
  Value inlineCall(const clang::FunctionDecl& function, std::vector<Value> arguments, std::optional<Place> self);
  Value runBody(const clang::FunctionDecl& function);
  std::optional<ScalarFunction> asScalarFunction(const clang::FunctionDecl& function);

  // import_intrinsic.cpp. Each yields nothing if the call is not its kind.
  std::optional<Value> callByRule(const clang::FunctionDecl& function, const Arguments& arguments);
  std::optional<Value> callToolkit(const clang::FunctionDecl& function, const Arguments& arguments);
  std::optional<Value> callOnMemory(const clang::FunctionDecl& function, const Arguments& arguments);
  std::optional<Value> callDefinition(const clang::FunctionDecl& function, const Arguments& arguments);

  // import_narrow.cpp
  bool involvesNarrow(const clang::FunctionDecl& function);
  std::optional<Value> callNarrow(const clang::FunctionDecl& function, const Arguments& arguments);
  Value convertNarrow(const clang::Expr* from, const TypePtr& to);
  Value convertNarrow(const Value& value, const TypePtr& from, const TypePtr& to);
  Value applyToPairs(const clang::FunctionDecl& definition, const std::vector<Value>& arguments);

  // import_unread.cpp
  bool canPassUnread(const clang::FunctionDecl& function);
  Value callUnread(const clang::FunctionDecl& function, const std::vector<Value>& arguments, Diagnostic reason);
  Value callInactive(const clang::FunctionDecl& function, const Arguments& arguments);
  Value unrepeatable(const std::string& name, std::vector<Expr> reads, std::vector<Var> updates, clang::QualType result,
                     Diagnostic reason, std::optional<CallForm> written = std::nullopt);
  std::optional<CallForm> asWritten(const clang::FunctionDecl& function, const std::vector<Value>& arguments);

  // import_assembly.cpp
  void importAssembly(const clang::GCCAsmStmt& stmt);
  bool importAccessInAssembly(const clang::GCCAsmStmt& stmt);

  // import_supplied.cpp
  class SuppliedCall;
  std::optional<Value> callSupplied(const clang::FunctionDecl& function, const Arguments& arguments);

  // import_cooperation.cpp
  Place sharedPlace(const clang::VarDecl& variable);

  std::optional<Value> callCollective(const clang::FunctionDecl& function, const Arguments& arguments);
  Value callAtomic(const clang::FunctionDecl& function, const Arguments& arguments);
  bool importAtomicUpdate(const clang::CallExpr& expr);
  void updateAtomically(const std::string& name, const Place& element, const Value& term);

  TypePtr typeOf(clang::QualType type) { return (host_ ? context_.hostTypes : context_.types).import(type); }
  TypePtr scalarTypeOf(clang::QualType type);
  // Points refusals at this location until the result goes out of scope. The toolkit's own code is passed over.
  llvm::SaveAndRestore<Location> pointAt(clang::SourceLocation location);
  // Counts a statement or an expression against the limits, and a level of depth while the result lives.
  llvm::SaveAndRestore<std::size_t> descend();
  [[noreturn]] void refuseConstruct(const clang::Stmt& stmt) const;

  ImportContext& context_;
  Builder builder_;
  Mode mode_ = Mode::Reverse;  // a tangent takes the place of its function, and so must have all its effects
  Host* host_ = nullptr;
  Frame* frame_ = nullptr;
  std::string unrollHint_;
  std::size_t steps_ = 0, depth_ = 0;
  std::map<const clang::Decl*, Place> globals_;
  std::optional<Place> dynamicShared_;  // all `extern __shared__` arrays are this one
  std::vector<std::shared_ptr<Object>> carved_;
  std::set<std::string> sharedNames_;
  std::vector<std::pair<DeviceVariable, RootPtr>> deviceVariables_;
  std::string doubt_;
  VarMap<Location> volatileReads_;
};

}  // namespace adgen
