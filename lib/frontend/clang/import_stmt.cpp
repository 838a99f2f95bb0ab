// Statements. Every way of leaving early becomes a Jump, and every loop a Loop that tests before each trip.
#include <clang/AST/Attr.h>

#include "frontend/clang/host_importer.h"
#include "frontend/clang/importer.h"
#include "frontend/shared_memory.h"
#include "support/limits.h"
#include "tree/uses.h"

namespace adgen {
namespace {

LabelPtr makeLabel(std::string flagName) { return std::make_shared<const Label>(Label{std::move(flagName)}); }

bool jumpsTo(const Block& block, const LabelPtr& label) {
  bool found = false;
  forEachStmt(block, [&](const Stmt& stmt) { found = found || (stmt.as<Jump>() && stmt.as<Jump>()->label == label); });
  return found;
}

std::string unrollHintOf(const clang::AttributedStmt& stmt, const clang::ASTContext& ast) {
  for (const clang::Attr* attribute : stmt.getAttrs()) {
    const auto* hint = llvm::dyn_cast<clang::LoopHintAttr>(attribute);
    if (hint && hint->getOption() == clang::LoopHintAttr::UnrollCount)
      return "unroll " + std::to_string(hint->getValue()->EvaluateKnownConstInt(ast).getExtValue());
    if (hint && hint->getOption() == clang::LoopHintAttr::Unroll)
      return hint->getState() == clang::LoopHintAttr::Disable ? "unroll 1" : "unroll";
  }
  return "";
}

// The labels in front of a run of statements in a switch.
struct CaseGroup {
  std::vector<const clang::SwitchCase*> labels;
  std::vector<const clang::Stmt*> statements;
};

std::vector<CaseGroup> groupCases(const clang::Stmt* body) {
  std::vector<const clang::Stmt*> statements = {body};
  if (const auto* compound = llvm::dyn_cast<clang::CompoundStmt>(body))
    statements.assign(compound->body_begin(), compound->body_end());
  std::vector<CaseGroup> groups(1);
  for (const clang::Stmt* stmt : statements) {
    if (llvm::isa<clang::SwitchCase>(stmt)) groups.emplace_back();
    while (const auto* label = llvm::dyn_cast<clang::SwitchCase>(stmt)) {
      groups.back().labels.push_back(label);
      stmt = label->getSubStmt();
    }
    groups.back().statements.push_back(stmt);
  }
  return groups;
}

Expr matches(const Expr& selector, const clang::CaseStmt& label, const clang::ASTContext& ast) {
  const auto bound = [&](const clang::Expr* expr) {
    return integerLiteral(expr->EvaluateKnownConstInt(ast).getExtValue(), selector->type);
  };
  if (!label.getRHS()) return binary(Op::Equal, selector, bound(label.getLHS()));
  return binary(Op::And, binary(Op::GreaterEqual, selector, bound(label.getLHS())),
                binary(Op::LessEqual, selector, bound(label.getRHS())));
}

// `while (k--) body` is `while (k) { k--; body } k--;`, whose trips can be counted. If the `effects` of a loop's test
// have this form, rewrites them and the test, and returns the step that follows the loop.
Block liftStep(Block& effects, Expr& test) {
  const auto* old = effects.size() == 2 ? effects[0].as<Declare>() : nullptr;
  const auto* step = old ? effects[1].as<Assign>() : nullptr;
  if (!step || old->var->standing != Standing::Temporary || !step->target->type->isInteger() ||
      !isVariable(step->target) || !old->value || !equal(old->value, step->target) || mentions(test, step->target->var))
    return {};
  const Substitution unstepped = {{old->var, step->target}};
  test = substitute(test, unstepped);
  effects.erase(effects.begin());
  substitute(effects, unstepped);
  return effects;
}

}  // namespace

struct Importer::LoopParts {
  std::vector<const clang::Stmt*> setup;
  const clang::Stmt* declaration;  // in the condition
  const clang::Expr* condition;
  std::vector<const clang::Stmt*> body;
  const clang::Expr* increment;
  bool testsLast = false;
};

llvm::SaveAndRestore<Location> Importer::pointAt(clang::SourceLocation location) {
  return {builder_.location,
          context_.sources.isUserCode(location) ? context_.sources.locate(location) : builder_.location};
}

llvm::SaveAndRestore<std::size_t> Importer::descend() {
  if (++steps_ > limits::kSteps)
    builder_.refuse(
        "the function is too large: with its calls written out, it passes " + std::to_string(limits::kSteps) +
            " statements and expressions here",
        "use loops in place of repeated calls, or helpers that take and return numbers, which stay functions");
  if (depth_ >= limits::kSyntaxDepth)
    builder_.refuse("this has more than " + std::to_string(limits::kSyntaxDepth) + " operations within one another",
                    "compute its parts in statements of their own");
  return {depth_, depth_ + 1};
}

void Importer::refuseConstruct(const clang::Stmt& stmt) const {
  std::string what = std::string("this construct (") + stmt.getStmtClassName() + ")";
  if (llvm::isa<clang::GotoStmt, clang::LabelStmt>(stmt)) what = "'goto'";

  if (llvm::isa<clang::SwitchCase>(stmt)) what = "a case label inside a nested statement";
  if (llvm::isa<clang::CXXNewExpr, clang::CXXDeleteExpr>(stmt)) what = "allocating on the device";
  builder_.refuse(what + " is not supported",
                  "rewrite it with plain variables, loops and branches, or keep it in a function and supply that "
                  "function's adjoint with '#pragma adgen adjoint'");
}

void Importer::settle(ImportContext& context, llvm::function_ref<void(Importer&)> attempt) {
  for (Findings known;;) {
    Importer importer(context);
    importer.builder_.findings = known;
    try {
      attempt(importer);
    } catch (const Refusal&) {
      if (importer.findings() == known) throw;
    }
    if (importer.findings() == known) return;
    known = importer.findings();
  }
}

Block Importer::importKernel(const clang::FunctionDecl& kernel, const std::vector<RootPtr>& roots,
                             std::set<std::string> namesWithRoles, const Signature& signature) {
  std::optional<Host> host;
  const llvm::SaveAndRestore onHost(host_, signature.isHostFunction ? &host.emplace(*this, signature) : nullptr);
  if (!host) mode_ = signature.mode;
  builder_.namesWithRoles = std::move(namesWithRoles);
  const Findings known = findings();
  builder_.location = context_.sources.locate(kernel.getLocation());
  builder_.origin = std::make_shared<const Origin>(Origin{builder_.location, kernel.getNameAsString() + "(...)"});
  Block body = builder_.capture([&] {
    Frame frame;
    const llvm::SaveAndRestore inFrame(frame_, &frame);
    for (const auto& [parameter, root] : llvm::zip(kernel.parameters(), roots)) {
      Place where = Builder::external(root, Storage::Parameter);
      if (root->isReference) {
        where = pointee(builder_.load(where));
      } else if (builder_.findings.assignedParameters.contains(root->name)) {
        const Value passed = builder_.load(where);
        where = builder_.declare(root->name + (root->type->isPointer() ? "" : "_now"), root->type, Standing::Named,
                                 &passed);
      }
      frame.variables.emplace(parameter, where);
    }
    const Value result = runBody(kernel);
    if (host) host->checkResult(kernel, result);
    if (roots.size() == kernel.getNumParams()) return;
    if (const auto* block = llvm::cast<clang::CompoundStmt>(kernel.getBody()); !block->body_empty())
      setOrigin(*block->body_back());
    builder_.store(pointee(builder_.load(Builder::external(roots.back(), Storage::Parameter))), result);
  });
  if (host) host->finish(body);
  // Only a body that was imported on the right assumptions shows all of its accesses.
  if (findings() == known)
    for (const std::shared_ptr<Object>& memory : carved_) findCarriers(*memory, body, builder_.findings);
  return body;
}

void Importer::setOrigin(const clang::Stmt& stmt) {
  if (!context_.sources.isUserCode(stmt.getBeginLoc()) || llvm::isa<clang::CompoundStmt, clang::AttributedStmt>(stmt))
    return;
  clang::SourceLocation headerEnd;
  if (const auto* branch = llvm::dyn_cast<clang::IfStmt>(&stmt)) headerEnd = branch->getRParenLoc();
  if (const auto* loop = llvm::dyn_cast<clang::ForStmt>(&stmt)) headerEnd = loop->getRParenLoc();
  if (const auto* loop = llvm::dyn_cast<clang::CXXForRangeStmt>(&stmt)) headerEnd = loop->getRParenLoc();
  if (const auto* loop = llvm::dyn_cast<clang::WhileStmt>(&stmt)) headerEnd = loop->getRParenLoc();
  if (const auto* choice = llvm::dyn_cast<clang::SwitchStmt>(&stmt)) headerEnd = choice->getRParenLoc();
  builder_.origin = context_.sources.origin({stmt.getBeginLoc(), headerEnd.isValid() ? headerEnd : stmt.getEndLoc()},
                                            headerEnd.isInvalid());
}

void Importer::importStmt(const clang::Stmt* stmt) {
  if (!stmt) return;
  const auto at = pointAt(stmt->getBeginLoc());
  const auto deeper = descend();
  const llvm::SaveAndRestore origin(builder_.origin);
  const llvm::SaveAndRestore inactive(builder_.inactive);
  setOrigin(*stmt);
  const std::vector<const Directive*> directives = context_.annotations.before(*stmt);
  for (const Directive* directive : directives)
    builder_.inactive = builder_.inactive || directive->kind == Directive::Kind::Inactive;
  dispatchStmt(*stmt, directives);
}

void Importer::dispatchStmt(const clang::Stmt& stmt, const std::vector<const Directive*>& directives) {
  const auto hint = llvm::find_if(directives, [](const Directive* d) { return d->kind == Directive::Kind::Loop; });
  if (const std::optional<LoopParts> parts = partsOfLoop(stmt))
    return importLoop(*parts, {.unroll = std::exchange(unrollHint_, ""),
                               .expectedTrips = hint == directives.end() ? std::nullopt : (*hint)->trips});
  if (const auto* attributed = llvm::dyn_cast<clang::AttributedStmt>(&stmt)) {
    unrollHint_ = unrollHintOf(*attributed, context_.ast);
    return importStmt(attributed->getSubStmt());
  }
  if (hint != directives.end())
    refuse((*hint)->location, "'loop' doesn't stand before a loop", "move it to the line above one");

  if (const auto* expr = llvm::dyn_cast<clang::Expr>(&stmt)) return discard(expr);
  if (host_ && host_->importStmt(stmt)) return;
  switch (stmt.getStmtClass()) {
    case clang::Stmt::NullStmtClass: return;
    case clang::Stmt::CompoundStmtClass:
      for (const clang::Stmt* child : stmt.children()) importStmt(child);
      return;
    case clang::Stmt::DeclStmtClass:
      for (const clang::Decl* declaration : llvm::cast<clang::DeclStmt>(stmt).decls()) {
        importDeclaration(*declaration);
        importBindings(*declaration);
      }
      return;
    case clang::Stmt::IfStmtClass: return importIf(llvm::cast<clang::IfStmt>(stmt));
    case clang::Stmt::SwitchStmtClass: return importSwitch(llvm::cast<clang::SwitchStmt>(stmt));
    case clang::Stmt::BreakStmtClass: return builder_.emit(Jump{frame_->onBreak});
    case clang::Stmt::ContinueStmtClass: return builder_.emit(Jump{frame_->onContinue});
    case clang::Stmt::ReturnStmtClass: return importReturn(llvm::cast<clang::ReturnStmt>(stmt));
    case clang::Stmt::GCCAsmStmtClass: return importAssembly(llvm::cast<clang::GCCAsmStmt>(stmt));
    default: refuseConstruct(stmt);
  }
}

void Importer::importDeclaration(const clang::Decl& declaration) {
  const auto* variable = llvm::dyn_cast<clang::VarDecl>(&declaration);
  if (!variable) return;
  const auto at = pointAt(variable->getLocation());
  const std::string name = llvm::isa<clang::DecompositionDecl>(variable) ? "bound" : variable->getNameAsString();
  const clang::QualType type = variable->getType();
  if (variable->hasAttr<clang::CUDASharedAttr>()) return;  // it comes into being when it is used

  if (host_ && host_->importDeclaration(*variable)) return;
  if (!variable->hasLocalStorage() && !(variable->hasInit() && type.isConstant(context_.ast)))
    builder_.refuse("the static variable " + quote(name) + " is not supported",
                    "make it const, or pass it as a parameter");

  const clang::Expr* init = variable->getInit();
  if (const auto* construction = llvm::dyn_cast_or_null<clang::CXXConstructExpr>(init))
    if (construction->getNumArgs() == 0 && construction->getConstructor()->isTrivial()) init = nullptr;
  if (type->isReferenceType()) {
    Place bound = place(init);
    builder_.pin(bound, name);
    if (builder_.inactive && type.getNonReferenceType().isConstQualified())
      bound = materialize(builder_.load(bound), type, variable);
    frame_->variables.insert_or_assign(variable, bound);
    return;
  }

  const bool isAuthors = !variable->isImplicit() && context_.sources.isUserCode(variable->getLocation());
  const Standing standing = isAuthors ? Standing::Named : Standing::Temporary;
  const auto* construction =
      init && !type->isArrayType() ? llvm::dyn_cast<clang::CXXConstructExpr>(init->IgnoreImplicit()) : nullptr;
  if (construction && !construction->getConstructor()->isTrivial() && !typeOf(type)->isNarrow()) {
    frame_->variables.insert_or_assign(variable, constructVariable(*construction, name, standing));
    return;
  }
  frame_->variables.insert_or_assign(variable, init ? builder_.bind(variable, name, typeOf(type), standing, value(init))
                                                    : builder_.declare(name, typeOf(type), standing));
}

void Importer::importBindings(const clang::Decl& declaration) {
  const auto* whole = llvm::dyn_cast<clang::DecompositionDecl>(&declaration);
  if (!whole) return;
  for (const clang::BindingDecl* binding : whole->bindings()) {
    if (const clang::VarDecl* holder = binding->getHoldingVar()) importDeclaration(*holder);
    frame_->variables.insert_or_assign(binding, place(binding->getBinding()));
  }
}

void Importer::importIf(const clang::IfStmt& stmt) {
  importStmt(stmt.getInit());
  importStmt(stmt.getConditionVariableDeclStmt());
  if (const auto taken = stmt.getNondiscardedCase(context_.ast)) return importStmt(*taken);
  const Expr condition = scalar(stmt.getCond());
  if (plainValue(condition)) return importStmt(isOne(condition) ? stmt.getThen() : stmt.getElse());
  builder_.emit(If{condition, builder_.capture([&] { importStmt(stmt.getThen()); }),
                   builder_.capture([&] { importStmt(stmt.getElse()); })});
}

std::optional<Importer::LoopParts> Importer::partsOfLoop(const clang::Stmt& stmt) {
  if (const auto* loop = llvm::dyn_cast<clang::ForStmt>(&stmt))
    return LoopParts{
        {loop->getInit()}, loop->getConditionVariableDeclStmt(), loop->getCond(), {loop->getBody()}, loop->getInc()};
  if (const auto* loop = llvm::dyn_cast<clang::WhileStmt>(&stmt))
    return LoopParts{{}, loop->getConditionVariableDeclStmt(), loop->getCond(), {loop->getBody()}, nullptr};
  if (const auto* loop = llvm::dyn_cast<clang::DoStmt>(&stmt))
    return LoopParts{{}, nullptr, loop->getCond(), {loop->getBody()}, nullptr, true};
  if (const auto* loop = llvm::dyn_cast<clang::CXXForRangeStmt>(&stmt))
    return LoopParts{{loop->getInit(), loop->getRangeStmt(), loop->getBeginStmt(), loop->getEndStmt()},
                     nullptr,
                     loop->getCond(),
                     {loop->getLoopVarStmt(), loop->getBody()},
                     loop->getInc()};
  return std::nullopt;
}

void Importer::emitScope(const LabelPtr& label, llvm::function_ref<void()> build) {
  Block body = builder_.capture(build);
  jumpsTo(body, label) ? builder_.emit(Scope{label, std::move(body)}) : builder_.emit(std::move(body));
}

void Importer::importLoop(const LoopParts& parts, Loop loop) {
  Block setup = builder_.capture([&] {
    for (const clang::Stmt* stmt : parts.setup) importStmt(stmt);
  });
  const llvm::SaveAndRestore onBreak(frame_->onBreak, makeLabel("done"));
  const llvm::SaveAndRestore onContinue(frame_->onContinue, makeLabel("skipped"));
  Expr condition = boolLiteral(true);
  Block lastStep;
  const auto importTest = [&] {
    importStmt(parts.declaration);
    if (parts.condition) condition = scalar(parts.condition);
  };
  const auto leaveUnlessTrue = [&] {
    builder_.emit(If{unary(Op::Not, condition), builder_.capture([&] { builder_.emit(Jump{frame_->onBreak}); }), {}});
  };
  loop.body = builder_.captureTrips([&] {
    if (!parts.testsLast) {
      Block effects = builder_.capture(importTest);
      if (!parts.declaration) lastStep = liftStep(effects, condition);
      const bool isPlain = effects.empty() || !lastStep.empty();
      builder_.emit(std::move(effects));
      if (!isPlain) leaveUnlessTrue();
      loop.condition = isPlain && !isOne(condition) ? condition : nullptr;
    }
    emitScope(frame_->onContinue, [&] {
      for (const clang::Stmt* stmt : parts.body) importStmt(stmt);
    });
    if (parts.increment) discard(parts.increment);
    if (parts.testsLast) importTest();
    if (parts.testsLast && !plainValue(condition)) leaveUnlessTrue();
  });
  const bool runsOnce = parts.testsLast && isZero(condition);
  emitScope(frame_->onBreak, [&] {
    builder_.emit(std::move(setup));
    runsOnce ? builder_.emit(std::move(loop.body)) : builder_.emit(std::move(loop));
    builder_.emit(std::move(lastStep));
  });
}

// Each run of statements becomes an If that its own labels enter, and those of the runs that fall through to it.
void Importer::importSwitch(const clang::SwitchStmt& stmt) {
  importStmt(stmt.getInit());
  importStmt(stmt.getConditionVariableDeclStmt());
  const Expr selector = builder_.pin(scalar(stmt.getCond()), "selector");
  const std::vector<CaseGroup> groups = groupCases(stmt.getBody());
  Expr isDefault = boolLiteral(true);
  for (const CaseGroup& group : groups)
    for (const clang::SwitchCase* label : group.labels)
      if (const auto* constantCase = llvm::dyn_cast<clang::CaseStmt>(label))
        isDefault = binary(Op::And, isDefault, unary(Op::Not, matches(selector, *constantCase, context_.ast)));

  const llvm::SaveAndRestore onBreak(frame_->onBreak, makeLabel("handled"));
  emitScope(frame_->onBreak, [&] {
    Expr entered = boolLiteral(false);
    for (const CaseGroup& group : groups) {
      for (const clang::SwitchCase* label : group.labels) {
        const auto* constantCase = llvm::dyn_cast<clang::CaseStmt>(label);
        entered = binary(Op::Or, entered, constantCase ? matches(selector, *constantCase, context_.ast) : isDefault);
      }
      Block body;
      for (const clang::Stmt* child : group.statements) {
        // Such a declaration has no initialiser, and later cases may use it.
        if (llvm::isa<clang::DeclStmt>(child) && &group != &groups.back())
          importStmt(child);
        else
          append(body, builder_.capture([&] { importStmt(child); }));
      }
      const bool leaves = !body.empty() && body.back().as<Jump>();
      builder_.emit(If{entered, std::move(body), {}});
      if (leaves) entered = boolLiteral(false);
    }
  });
}

void Importer::importReturn(const clang::ReturnStmt& stmt) {
  if (frame_->result) {
    builder_.store(*frame_->result,
                   frame_->returnsReference ? Value{.target = place(stmt.getRetValue())} : value(stmt.getRetValue()));
  } else if (stmt.getRetValue()) {
    discard(stmt.getRetValue());
  }
  builder_.emit(Jump{frame_->onReturn});
}

}  // namespace adgen
