// What only host code has. The importer asks here first, and otherwise treats host code as it does a kernel.
//
// Generated code checks every CUDA call itself, so here they all succeed, and the source's own checks fold away. A call
// that adgen can't see into is left out if nothing depends on it, as logging is, and refused if something does.
#pragma once

#include <variant>
#include "frontend/clang/importer.h"

namespace adgen {

class Importer::Host {
 public:
  Host(Importer& importer, const Signature& signature);

  // host_code.cpp. Each of the first four declines what isn't its own.
  bool importStmt(const clang::Stmt& stmt);
  bool importDeclaration(const clang::VarDecl& variable);
  std::optional<Value> value(const clang::Expr& expr);
  std::optional<Value> cast(const clang::CastExpr& expr);
  Value call(const clang::CallExpr& expr);
  void refuseDeviceBranches(const clang::FunctionDecl& function) const;
  void checkResult(const clang::FunctionDecl& function, const Value& result);
  void finish(Block& body);

  // host_state.cpp
  Place globalPlace(const clang::VarDecl& variable);
  std::optional<Place> unknownGlobal(const clang::VarDecl& variable);

 private:
  // host_state.cpp
  void noteSkipped(const clang::FunctionDecl& function);
  void noteCalledAsItIs(const clang::FunctionDecl& function);
  void skipDestructors(clang::QualType type);
  void refuseStaleGlobals() const;
  void addVariablesReachedBy(const clang::FunctionDecl& function, Operation& operation);

  // host_code.cpp
  bool importLabelled(const clang::CompoundStmt& block);
  std::variant<Value, Refusal> tryToInline(const clang::CallExpr& expr, Block& body);
  Value callOwn(const clang::FunctionDecl& function, const clang::CallExpr& expr);
  Value callSystem(const clang::FunctionDecl& function, const clang::CallExpr& expr);
  void emitRunCall(const std::string& member, std::vector<Expr> operands, Meaning meaning = Meaning::Function);
  void emitOperation(Operation operation, const Expr& made, std::vector<Var> updates = {});

  // host_memory.cpp
  enum class Memory : std::uint8_t { Device, Managed, Pinned, Host };
  Value allocate(const std::string& name, const TypePtr& element, const Expr& bytes, Memory memory);
  Value symbolNamedBy(const clang::Expr* expr);
  Value symbol(const std::string& name, const TypePtr& type);
  Value typedPointer(const clang::Expr* expr);
  void copy(Value to, Value from, Expr bytes);
  void fill(const Value& to, const Expr& byte, const Expr& bytes);
  // A copy of the local that a pointer points into, in a region, for a call to work on.
  Value lend(const Value& pointer, const TypePtr& type, std::vector<std::function<void()>>& afterwards);
  bool importVector(const clang::VarDecl& variable, const Place& object);
  void fillVector(const clang::CXXConstructExpr& made, const Value& data, const Expr& bytes);
  std::optional<Value> callVector(const clang::CXXMethodDecl& method, const Place& object, const Arguments& arguments);

  // host_runtime.cpp
  std::optional<Value> callRuntime(const clang::FunctionDecl& function, const Arguments& arguments);
  bool callAllocator(llvm::StringRef name, const Arguments& arguments);
  bool callTransfer(llvm::StringRef name, const Arguments& arguments);
  void forEachRow(const Arguments& arguments, bool isCopy);
  void joinStreams(const Arguments& arguments);

  // host_launch.cpp
  void launch(const clang::CUDAKernelCallExpr& expr);
  void launchByAddress(const Arguments& arguments);
  void emitLaunch(const clang::FunctionDecl& kernel, const std::vector<Value>& configuration,
                  const std::vector<Value>& arguments, std::map<std::size_t, RootPtr> passedOn);
  const clang::FunctionDecl& kernelIn(const clang::Expr* expr);
  std::string spellFunction(const clang::FunctionDecl& function) const;
  void addLeaves(Operation& operation, std::vector<Expr>& operands, const Operation::Leaf& leaf,
                 const std::string& name, const Value& value);
  std::optional<Value> callSupplied(const clang::FunctionDecl& function, const Arguments& arguments);

  // host_library.cpp
  Value callLibrary(const clang::FunctionDecl& function, const Arguments& arguments);
  struct LibraryCall;
  void addToCall(LibraryCall& made, const clang::ParmVarDecl& parameter, const Value& argument);
  void addHiddenUses(LibraryCall& made, const clang::FunctionDecl& function);
  Value callForeign(const clang::FunctionDecl& function, const Arguments& arguments, clang::QualType result,
                    std::optional<Diagnostic> reason = std::nullopt);
  void noteTouched(const Place& place, bool isWritten, Operation& operation, std::vector<Var>& updates);
  void forget(const Place& place, const std::string& source, const Diagnostic& reason);

  struct Vector {
    Value data;
    Expr count;
  };

  Importer& importer_;
  Builder& builder_;
  ImportContext& context_;
  const Signature& signature_;
  std::vector<const clang::Stmt*> sites_;  // the calls under way, which tell allocations apart
  Block prologue_;
  bool isSeeded_ = false;
  std::set<const clang::Decl*> generators_;  // the variables that cuRAND has made one in
  std::map<const clang::LabelDecl*, LabelPtr> labels_;
  std::map<const Object*, std::pair<std::shared_ptr<Object>, Vector>> vectors_;
  std::map<CalleePtr, std::pair<RegionPtr, Memory>> twoSided_;  // allocations that both processors can reach
  std::vector<const clang::VarDecl*> assignedGlobals_;
  std::vector<std::pair<const clang::FunctionDecl*, Location>> calledAsTheyAre_;
  std::vector<std::pair<std::string, Place>> escaped_;  // into objects of the type with this name
};

}  // namespace adgen
