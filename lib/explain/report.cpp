#include "explain/report.h"

#include <llvm/ADT/StringExtras.h>

#include "emit/launcher.h"
#include "emit/print_expr.h"
#include "tree/host.h"
#include "tree/runtime_calls.h"
#include "tree/walk.h"

namespace adgen::explain {
namespace {

std::string nameOf(const Var& var) {
  if (!var->root) return var->name;
  std::string name = var->root->name + var->path;
  return name.ends_with("[]") ? name.substr(0, name.size() - 2) : name;
}

std::string spelled(const Expr& element) {
  return ExprPrinter([](const Var& var) { return var->root ? var->root->name : var->name; }).printReference(element);
}

const char* wordFor(VariableDecision::Value value, Mode mode) {
  switch (value) {
    case VariableDecision::Value::Unused: return "unused";
    case VariableDecision::Value::Read: return "read";
    case VariableDecision::Value::Recomputed: return mode == Mode::Reverse ? "recomputed" : "computed";
    case VariableDecision::Value::Taped: return "taped";
    case VariableDecision::Value::Copied: return "copied";
  }
  return "";
}

void addTape(const TapeDecision& decision, PathReport& report) {
  using Place = TapeDecision::Place;
  std::string why = "the loop carries it from trip to trip, and the reverse sweep reads it";
  if (decision.spacing > 0) why += "; beyond " + std::to_string(decision.spacing) + " trips, some are replayed";
  report.tapes.push_back({decision.loop, decision.tape->name,
                          decision.place == Place::Local    ? "local"
                          : decision.place == Place::Shared ? "shared"
                                                            : "workspace",
                          inLauncher(decision.slots), why});
  if (decision.spacing > 0 && !decision.hasStatedTrips)
    report.advise(decision.loop, "If this loop often makes more than " + std::to_string(decision.spacing) +
                                     " trips, put '#pragma adgen loop trips(N)' before it, or count it up to a "
                                     "parameter: trips then aren't replayed.");
  else if (decision.spacing == 0 && decision.place == Place::Workspace)
    report.advise(decision.loop,
                  "If this loop's bound were a constant of at most 32, such as a template parameter, up to 1 KB of "
                  "each tape would be a local array, and need no workspace.");
}

// The source's own atomics among them.
bool makesAtomics(const Expr& call) {
  return runtime::addsAtomically(call) || runtime::takesAdjoint(call) || call->callee->name.starts_with("atomic");
}

std::vector<Expr> elementsChangedBy(const Expr& call) {
  const auto at = [](const Expr& operand) { return operand->is(Op::Address) ? operand->operands[0] : operand; };
  std::vector<Expr> elements;
  if (call->operands.back()->type->name != "adgen::Term")
    elements = {at(call->callee->name == runtime::kClaim ? call->operands.back() : call->operands.front())};
  else
    for (const Expr& term : call->operands.back()->operands) {  // {start, index, value}
      const Expr start = at(term->operands[0]), index = term->operands[1];
      elements.push_back(isZero(index) ? start : refTo(start->var, {index}));
    }
  std::erase_if(elements, [](const Expr& element) { return !element->var; });
  return elements;
}

class AccessLister {
 public:
  AccessLister(const Signature& signature, PathReport& report) : signature_(signature), report_(report) {}

  void visit(const Stmt& stmt) {
    const auto* assign = stmt.as<Assign>();
    if (assign && assign->atomic)
      add(stmt, assign->target, "atomic update", true, "the source's own atomic");
    else if (assign && assign->target->var->isAdjoint && assign->target->var->isMemory())
      add(stmt, assign->target, "plain store", false, whyPlain());
    for (const Expr& expr : expressionsOf(stmt))
      forEachNode(expr, [&](const Expr& node) {
        if (node->callee) visitCall(stmt, node);
      });
  }

 private:
  std::string whyPlain() const {
    return signature_.mode == Mode::Forward ? "as the source stores its value" : "one thread owns the element";
  }

  void visitCall(const Stmt& stmt, const Expr& call) {
    const bool isAtomic = makesAtomics(call);
    if (!isAtomic && call->callee->name != runtime::kStorePack) return;
    const std::string why = !isAtomic ? whyPlain() : stmt.note.empty() ? "the source's own atomic" : stmt.note;
    for (const Expr& element : elementsChangedBy(call)) {
      add(stmt, element, call->callee->name, isAtomic, why);
      if (isAtomic && element->var->root) adviseOnAtomic(stmt, element);
    }
  }

  void adviseOnAtomic(const Stmt& stmt, const Expr& element) {
    const auto isIts = [&](const Argument* argument) { return argument->adjointName == element->var->root->name; };
    const std::vector<const Argument*> arguments = signature_.arguments();
    const auto argument = llvm::find_if(arguments, isIts);
    if (argument != arguments.end() && (*argument)->isArray() && (*argument)->role == Role::In)
      report_.advise(locationOf(stmt), (*argument)->adjointName + " needs no atomics if each element of " +
                                           (*argument)->name +
                                           " is read by one thread alone. If that gradient is "
                                           "not always wanted, add optional(" +
                                           (*argument)->name + ") and pass null.");
  }

  Location locationOf(const Stmt& stmt) const {
    return stmt.origin ? stmt.origin->location : signature_.kernelLocation;
  }

  void add(const Stmt& stmt, const Expr& element, const std::string& operation, bool isAtomic, const std::string& why) {
    report_.accesses.push_back({locationOf(stmt), spelled(element), operation, isAtomic, why});
  }

  const Signature& signature_;
  PathReport& report_;
};

// An adjoint that is only added to by its owners could be assigned instead.
void adviseOverwriting(const Signature& signature, const AdjointKernel& kernel, PathReport& report) {
  if (signature.mode != Mode::Reverse || signature.isInternal || signature.isDeviceFunction) return;
  for (const Argument* argument : signature.arguments()) {
    const auto isIts = [&](const AccessReport& access) {
      return access.element.starts_with(argument->adjointName + "[");
    };
    const auto own = llvm::make_filter_range(report.accesses, isIts);
    if (argument->role == Role::In && argument->isArray() && !argument->overwrite && !own.empty() &&
        llvm::none_of(own, std::mem_fn(&AccessReport::isAtomic)) && !kernel.routine)
      report.advise(signature.location, "If you clear " + argument->adjointName + " before each call, add overwrite(" +
                                            argument->name + ")" + (argument->size ? "," : " and its size,") +
                                            " and leave that to the launcher, which may then need no clearing at all.");
  }
}

PathReport reportOnPath(const Adjoint& adjoint, const Path& path) {
  const Signature& signature = adjoint.signature;
  const AdjointKernel& kernel = path.kernel;
  const bool isLastResort = adjoint.paths.size() > 1 && &path == &adjoint.paths.back();
  PathReport report{path.label.empty() ? "usual" : path.label, adjoint.paths.size() > 1 ? path.when : "",
                    kernel.methods};
  for (const VariableDecision& decision : kernel.decisions.variables)
    report.variables.push_back({decision.location, nameOf(decision.var), decision.isActive, decision.why,
                                wordFor(decision.value, signature.mode)});
  std::ranges::sort(report.variables, {},
                    [](const VariableReport& own) { return std::tie(own.location.line, own.name); });
  if (signature.isHostFunction) {
    report.workspace = signature.hasWorkspace() ? signature.launcherName + "_workspace(...)" : "0";
    return report;
  }
  for (const TapeDecision& tape : kernel.decisions.tapes) addTape(tape, report);
  AccessLister lister(signature, report);
  for (const Block* block : {&kernel.prologue, &kernel.body, &kernel.epilogue})
    forEachStmt(*block, [&](const Stmt& stmt) { lister.visit(stmt); });
  addWorkspace(kernel, signature.kernelLocation, report);
  adviseOverwriting(signature, kernel, report);
  if (isLastResort) report.advice.clear();  // few launches get there
  return report;
}

Report reportOnAdjoint(const Adjoint& adjoint) {
  Report report{adjoint.signature};
  for (const Path& path : adjoint.paths) report.paths.push_back(reportOnPath(adjoint, path));
  for (const std::shared_ptr<const Step>& step : adjoint.steps)
    for (const Adjoint& launcher : step->launchers) report.launches.push_back(reportOnAdjoint(launcher));
  return report;
}

}  // namespace

void PathReport::advise(const Location& location, const std::string& text) {
  if (std::ranges::count(advice, text, &Advice::text) == 0) advice.push_back({location, text});
}

std::string inLauncher(const Expr& expr) {
  return ExprPrinter([](const Var& var) { return launchName(var, "launch"); }).print(expr);
}

std::vector<Report> reportOn(const AdjointModule& module) {
  std::vector<Report> reports;
  for (const Adjoint& adjoint : module.adjoints) reports.push_back(reportOnAdjoint(adjoint));
  return reports;
}

}  // namespace adgen::explain
