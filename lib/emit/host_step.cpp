// The function through which a host function's derivative makes one launch or supplied call.
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include "emit/declarations.h"
#include "emit/host_function.h"
#include "emit/launcher.h"
#include "emit/local_types.h"
#include "emit/print_body.h"
#include "emit/print_expr.h"

namespace adgen {
namespace {

std::string flagsOf(const Step::Use& use) {
  std::vector<std::string> flags;
  for (const auto& [holds, flag] : {std::pair(use.isRead, "kRead"),
                                    {use.isWritten, "kWritten"},
                                    {use.isReplaced, "kReplaced"},
                                    {use.isActive, "kActive"},
                                    {use.isNeeded, "kNeeded"},
                                    {use.keepsSeed, "kKeepsSeed"},
                                    {use.isSized, "kSized"},
                                    {use.overlap == Step::Overlap::InPlace, "kInPlace"},
                                    {use.overlap == Step::Overlap::ReadsFirst, "kReadsFirst"}})
    if (holds) flags.push_back(std::string("adgen::") + flag);
  return llvm::join(flags, " | ");
}

class StepPrinter {
 public:
  StepPrinter(const Step& step, const std::set<std::string>& macroNames, std::vector<std::string> dispatches)
      : step_(step),
        operation_(*step.operation),
        parameters_(operation_.callee->signature.parameters),
        isLaunch_(operation_.kind == Operation::Kind::Launch),
        isReverse_(step.signature.mode == Mode::Reverse),
        dispatches_(std::move(dispatches)),
        names_(macroNames),
        host_([this](const Var& var) { return launchName(var, launch_); }) {
    for (const AdjointParameter& parameter : adjointParameters(step.signature)) names_.insert(parameter.name);
    for (const Parameter& parameter : parameters_) names_.insert(parameter.name);
    for (const auto& [name, wish] :
         {std::pair(&run_, "run"), {&launch_, "launch"}, {&uses_, "uses"}, {&at_, "step"}, {&holds_, "bounds_hold"}})
      *name = claimName(wish, names_);
    for (const Parameter& parameter : parameters_)
      given_[parameter.name] = parameter.opened ? claimName(parameter.name + "_given", names_) : parameter.name;
  }

  std::string print() const {
    const bool hasDerivative = step_.callsSupplied || !step_.launchers.empty();
    const std::string where = textLiteral(step_.signature.kernelName)->spelling;
    std::string body = uses();
    if (hasDerivative)
      body += llvm::formatv("{0}.derive({1}, /*is_kernel=*/{2}, {3}, [{4}]({5}::Step& {6}) {{\n{7}});\n", run_, where,
                            isLaunch_, uses_, isReverse_ ? "=" : "&", runTypeFor(step_.signature.mode), at_,
                            isLaunch_ ? launchDerivatives() : callDerivative());
    if (!hasDerivative || isReverse_) body += original(where);

    std::string declared = std::string(runTypeFor(step_.signature.mode)) + "& " + run_, openings;
    if (isLaunch_) declared += ", const adgen::Launch& " + launch_;
    for (const Parameter& parameter : parameters_) {
      if (parameter.passing == Passing::Variable) continue;
      const std::string& given = given_.at(parameter.name);
      declared += ", " + spell(parameter.type, given);
      if (parameter.opened && mentionsWord(body, parameter.name))
        openings += (parameter.opened->isPointer() ? "auto* " : "auto& ") + parameter.name + " = " +
                    asOpened(given, parameter.type, parameter.opened, false) + ";\n";
      if (!step_.takesDerivativeOf(parameter)) continue;
      const std::string& name = step_.signature.findArgument(parameter.name)->adjointName;
      declared +=
          ", " + (!isReverse_ ? spell(parameter.type, name)
                              : (parameter.type->isStruct() ? "const adgen::Slopes& " : "const adgen::Slope& ") + name);
    }
    return inNamespace(
        step_.signature,
        llvm::formatv("// {0} {1}{2}.\nstatic void {3}({4}) {{\n{5}{6}}\n", isLaunch_ ? "A launch of" : "A call of",
                      inComment(step_.signature.kernelName + step_.signature.templateSuffix()),
                      hasDerivative ? std::string(", with its ") + derivativeIn(step_.signature.mode)
                                    : ", which carries no derivative here",
                      step_.name, declared, openings, body));
  }

 private:
  bool isVariable(const Step::Use& use) const {
    return llvm::any_of(operation_.arrays,
                        [&](const Operation::Array& array) { return array.name == use.name && array.isVariable; });
  }

  std::string uses() const {
    std::string text;
    std::vector<std::string> tests, list;
    for (const Expr& test : step_.tests)
      tests.push_back(test->is(Op::Or) || test->is(ExprKind::Select) ? "(" + host_.print(test) + ")"
                                                                     : host_.print(test));
    const std::string holds = tests.empty() ? "" : holds_;
    for (const Step::Use& use : step_.uses) {
      const bool needsReals = use.isActive && isReverse_ && (use.overlap != Step::Overlap::Never || use.isReplaced);
      list.push_back(llvm::formatv(
          "adgen::use({0}, {1}, {2}{3})", textLiteral(use.name)->spelling,
          isVariable(use) ? run_ + ".symbol(::" + llvm::StringRef(use.name).ltrim(':').str() + ")" : use.name,
          flagsOf(use), needsReals ? ", " + host_.print(realsIn(use.element)) : ""));
      if (use.first)
        list.back() += llvm::formatv(".within({0}, {1}{2})", host_.print(use.first), host_.print(use.end),
                                     holds.empty() ? "" : ", " + holds);
      else if (use.overlap == Step::Overlap::InPlace && !holds.empty())
        list.back() += ".provided(" + holds + ")";
    }
    text = "const adgen::Uses " + uses_ + " = {\n" + llvm::join(list, ",\n") + ",\n};\n";
    return mentionsWord(text, holds_) ? "const bool " + holds_ + " = " + llvm::join(tests, " && ") + ";\n" + text
                                      : text;
  }

  std::string derivativeOf(const Argument& argument, const AdjointParameter& passed) const {
    if (argument.isArray()) return llvm::formatv("{0}.derivative({1})", at_, positionOf(argument.name));
    if (!isReverse_)
      return passed.opened ? asOpened(argument.adjointName, passed.type, passed.opened) : argument.adjointName;
    return llvm::formatv("{0}.derivative(sizeof({1}), {2})", at_, spell(argument.type),
                         argument.type->isStruct()
                             ? argument.adjointName
                             : "{adgen::slope_at<" + argument.type->name + ">(0, " + argument.adjointName + ")}");
  }

  std::size_t positionOf(const std::string& name) const {
    return std::ranges::find(step_.uses, name, &Step::Use::name) - step_.uses.begin();
  }

  // What a launcher or a supplied derivative is passed.
  std::string argumentsFor(const Signature& signature) const {
    std::string text;
    const std::vector<const Argument*> arguments = signature.arguments();
    for (const AdjointParameter& parameter : adjointParameters(signature)) {
      const auto owner = std::ranges::find(arguments, parameter.name, &Argument::adjointName);
      const auto sized =
          std::ranges::find(arguments, parameter.name, [](const Argument* own) { return sizeParameterOf(*own); });
      const auto result = std::ranges::find(signature.parameters, Passing::Result, &Parameter::passing);
      const bool isResult =
          result != signature.parameters.end() &&
          (parameter.name == result->name || (owner != arguments.end() && (*owner)->name == result->name));
      std::string value = parameter.name;
      if (owner != arguments.end())
        value = positionOf((*owner)->name) == step_.uses.size() && (*owner)->isArray()
                    ? "nullptr"
                    : derivativeOf(**owner, parameter);
      else if (isLaunch_ && sized != arguments.end())
        value = llvm::formatv("{0}.size({1})", at_, positionOf((*sized)->name));
      text += ", " + (isResult ? "*adgen::as<" + spell(parameter.type) + ">(" + value + ")" : value);
    }
    return text;
  }

  std::string launchDerivatives() const {
    std::string text;
    for (const auto [launcher, dispatch] : llvm::zip_equal(step_.launchers, dispatches_))
      text += llvm::formatv("{0}.launch({1}, {2}{3});\n", at_, dispatch, launch_, argumentsFor(launcher.signature));
    return text;
  }

  std::string callDerivative() const {
    return at_ + ".call(" + operation_.derivative + argumentsFor(step_.signature) + ");\n";
  }

  std::string original(const std::string& where) const {
    std::vector<std::string> passed;
    std::string result;
    for (const Parameter& parameter : parameters_)
      if (parameter.passing == Passing::Result)
        result = "*" + parameter.name + " = ";
      else if (parameter.passing != Passing::Variable)
        passed.push_back(given_.at(parameter.name));
    if (!isLaunch_)
      return llvm::formatv("{0}.call({1}, {2}, [=] {{ return {3}{4}({5}); });\n", run_, where, uses_, result,
                           operation_.function, llvm::join(passed, ", "));
    passed.insert(passed.begin(), {where, uses_, operation_.function, launch_});
    return run_ + (step_.runsOnce ? ".launch_once(" : ".launch(") + llvm::join(passed, ", ") + ");\n";
  }

  const Step& step_;
  const Operation& operation_;
  const std::vector<Parameter>& parameters_;
  bool isLaunch_, isReverse_;
  std::vector<std::string> dispatches_;
  std::set<std::string> names_;
  std::map<std::string, std::string> given_;
  std::string run_, launch_, uses_, at_, holds_;
  ExprPrinter host_;
};

}  // namespace

std::string printStep(const Step& step, const std::set<std::string>& macroNames, std::set<std::string>& takenNames) {
  std::string text = printLocalTypes({step.signature}, takenNames);
  std::vector<std::string> dispatches;
  for (const Adjoint& launcher : step.launchers) {
    const PrintedLauncher printed = printLauncher(launcher, macroNames, takenNames);
    text += printed.text + "\n";
    dispatches.push_back(printed.dispatchName);
  }
  return text + StepPrinter(step, macroNames, std::move(dispatches)).print();
}

}  // namespace adgen
