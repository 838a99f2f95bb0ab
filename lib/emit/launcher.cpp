#include "emit/launcher.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include "emit/declarations.h"
#include "emit/dispatch.h"
#include "emit/local_types.h"
#include "emit/print_body.h"
#include "emit/print_expr.h"
#include "tree/uses.h"

namespace adgen {
namespace {

std::string asComment(const std::string& sentence) {
  constexpr std::size_t kLongestLine = 120;
  const std::string safe = inComment(sentence);
  std::string text, line = "//";
  for (const llvm::StringRef word : llvm::split(safe, ' ')) {
    if (line.size() + 1 + word.size() > kLongestLine) text += std::exchange(line, "//") + "\n";
    line += " " + word.str();
  }
  return text + line + "\n";
}

class LauncherPrinter {
 public:
  LauncherPrinter(const Adjoint& adjoint, const std::set<std::string>& macroNames, std::set<std::string>& takenNames)
      : adjoint_(adjoint),
        signature_(adjoint.signature),
        macroNames_(macroNames),
        parameters_(adjointParameters(signature_)),
        host_([this](const Var& var) { return launchName(var, launch_); }) {
    const std::string stem = stemOf(signature_);
    for (const Path& path : adjoint.paths)
      kernelNames_[&path] = claimName(stem + (path.label.empty() ? "" : "_" + path.label) + "_kernel", takenNames);
    dispatchName_ = claimName(stem + "_dispatch", takenNames);
    std::set<std::string> locals = macroNames;
    for (const AdjointParameter& parameter : parameters_) locals.insert(parameter.name);
    for (const TemplateArgument& argument : signature_.templateArguments) locals.insert(argument.parameter);
    launch_ = claimName("launch", locals);
    call_ = claimName("call", locals);
    arguments_ = claimName("arguments", locals);
  }

  std::string print() const {
    std::string text;
    for (const Path& path : adjoint_.paths) text += opening(path) + (path.kernel.routine ? "" : kernel(path)) + "\n";
    text += dispatch();
    if (!signature_.isInternal)
      text += "\n" + entry("cudaError_t", "", "kRun", "status") + "\n" +
              entry("size_t", "_workspace", "kMeasure", "workspace_bytes");
    return inNamespace(signature_, text);
  }

  const std::string& dispatchName() const { return dispatchName_; }

 private:
  std::string effects() const {
    if (signature_.onlyClearsSeeds) return "// Those stores replaced the old values, so no gradient reaches them.\n";
    if (signature_.mode == Mode::Forward)
      return "// It does all that the kernel does, and carries the tangents along.\n";
    std::vector<std::string> phrases;
    for (const auto& [role, verb] :
         {std::pair(Role::Out, "reads the seed "), {Role::InOut, "replaces the seed in "}, {Role::In, "adds into "}}) {
      std::vector<std::string> names;
      for (const Argument* argument : signature_.arguments())
        if (argument->role == role) names.push_back(argument->adjointName);
      if (!names.empty()) phrases.push_back(verb + llvm::join(names, ", "));
    }
    return phrases.empty() ? "" : "// It " + llvm::join(phrases, "; ") + ".\n";
  }

  bool isLastResort(const Path& path) const { return &path == &adjoint_.paths.back(); }

  // What the kernel computes, when it is chosen, and how it works.
  std::string opening(const Path& path) const {
    const bool isFirst = &path == &adjoint_.paths.front();
    std::string text = isFirst ? describe(signature_) : "The same";
    if (adjoint_.paths.size() > 1) text += ", for " + path.when;
    text = asComment(text + (isFirst && !isLastResort(path) ? ": see " + dispatchName_ + "." : "."));
    if (isFirst) text += effects();
    for (const std::string& method : path.kernel.methods) text += asComment(method);
    return text;
  }

  // The last resort must launch with any block, so it may not use more registers than 1024 threads leave it.
  std::string kernel(const Path& path) const {
    const AdjointKernel& kernel = path.kernel;
    std::vector<std::string> declared;
    std::set<std::string> names;
    for (const KernelParameter& parameter : kernel.parameters) {
      const std::string& parameterName = parameter.root->name;
      const TypePtr& type = parameter.type();
      declared.push_back(spell(parameter.readOnly ? pointerTo(type->element, true) : type,
                               (parameter.unaliased ? "__restrict__ " : "") + parameterName));
      names.insert(parameterName);
    }
    std::string head;
    if (const std::optional<Capacity>& capacity = kernel.capacity) {
      names.insert({capacity->name, capacity->isFull});
      head = "template <int " + capacity->name + (capacity->filled ? ", bool " + capacity->isFull : "") + ">\n";
    }
    const std::string bounds = kernel.capacity ? kernel.capacity->launchBounds : isLastResort(path) ? "1024" : "";
    return head + "static __global__ void " + (bounds.empty() ? "" : "__launch_bounds__(" + bounds + ") ") +
           kernelNames_.at(&path) + "(" + llvm::join(declared, ", ") + ") {\n" + printBody(kernel, names, macroNames_) +
           "}\n";
  }

  std::string instanceOf(const Path& path, std::int64_t choice) const {
    const std::string& name = kernelNames_.at(&path);
    if (!path.kernel.capacity) return name;
    const Expr& filled = path.kernel.capacity->filled;
    if (!filled) return llvm::formatv("{0}<{1}>", name, choice);
    return llvm::formatv("{2} >= {1} ? {0}<{1}, true> : {0}<{1}, false>", name, choice, host_.print(filled));
  }

  std::string launchOf(const Path& path, std::int64_t choice = 0) const {
    const AdjointKernel& kernel = path.kernel;
    if (kernel.routine) return call_ + ".run(" + host_.print(kernel.routine) + ")";
    std::string text = call_;
    if (kernel.threads) text += ".over(" + host_.print(kernel.threads) + ")";
    for (const RootPtr& adjoint : kernel.assigned) text += ".assigning(" + adjoint->name + ")";
    const bool mustLaunch = isLastResort(path) && (!kernel.capacity || choice == kernel.capacity->choices.back());
    text += (mustLaunch ? ".launch(" : ".try_launch(") + instanceOf(path, choice);
    for (const KernelParameter& parameter : kernel.parameters) text += ", " + host_.print(parameter.value);
    return text + ")";
  }

  std::string lastResort(const Path& path) const {
    const std::optional<Capacity>& capacity = path.kernel.capacity;
    if (!capacity) return launchOf(path) + ";\n";
    std::string text;
    for (const std::int64_t choice : llvm::drop_end(capacity->choices)) text += attemptWith(path, *capacity, choice);
    return text + launchOf(path, capacity->choices.back()) + ";\n";
  }

  std::string attemptWith(const Path& path, const Capacity& capacity, std::int64_t choice) const {
    return llvm::formatv("if ({0} <= {1} && {2}) return;\n", host_.print(capacity.needed), choice,
                         launchOf(path, choice));
  }

  // Statements that launch the path's kernel and return, if its assumptions hold.
  std::string attempt(const Path& path) const {
    if (isLastResort(path)) return lastResort(path);
    std::string tests, text;
    for (const Expr& test : path.assumptions.tests)
      tests +=
          (test->is(Op::Or) || test->is(ExprKind::Select) ? "(" + host_.print(test) + ")" : host_.print(test)) + " && ";
    if (path.assumptions.distinctAdjoints) tests += call_ + ".adjoints_are_distinct() && ";
    for (const auto& [root, value] : path.kernel.setup)
      text += "const " + spell(root->type, root->name) + " = " + host_.printConverted(value) + ";\n";
    if (const std::optional<Capacity>& capacity = path.kernel.capacity) {
      text += "if (" + tests + host_.print(capacity->needed) + " > 0) {\n";
      for (const std::int64_t choice : capacity->choices) text += attemptWith(path, *capacity, choice);
      text += "}\n";
    } else {
      text += "if (" + tests + launchOf(path) + ") return;\n";
    }
    return path.kernel.setup.empty() ? text : "{\n" + text + "}\n";
  }

  std::string dispatch() const {
    std::string body = printArgumentList(signature_, arguments_, call_ + ".address_of");
    body += llvm::formatv("if (!{0}.accepts({1})) return;\n", call_, arguments_);
    for (const Path& path : adjoint_.paths) body += attempt(path);
    return printDispatch(signature_, dispatchName_,
                         "adgen::Call& " + call_ + ", const adgen::Launch& " +
                             (mentionsWord(body, launch_) ? launch_ : "/*" + launch_ + "*/"),
                         parameters_, body);
  }

  std::string entry(const char* result, const char* suffix, const char* purpose, const char* answer) const {
    const std::string name = signature_.launcherName + suffix;
    const auto [declared, passed] = forwardedLists(parameters_);
    std::string text = signature_.templateArguments.empty() ? "" : "template <>\n";
    text += llvm::formatv("{0} {1}{2}(const adgen::Launch& {3}{4}) {{\n", result, name, signature_.templateSuffix(),
                          launch_, declared);
    text += llvm::formatv("adgen::Call {0}(\"{1}\", {2}, adgen::Call::{3}{4});\n", call_, name, launch_, purpose,
                          signature_.isBound ? ", adgen::Call::kTrustArguments" : "");
    text += llvm::formatv("{0}({1}, {2}{3});\n", dispatchName_, call_, launch_, passed);
    return text + "return " + call_ + "." + answer + "();\n}\n";
  }

  const Adjoint& adjoint_;
  const Signature& signature_;
  const std::set<std::string>& macroNames_;
  std::vector<AdjointParameter> parameters_;
  ExprPrinter host_;
  std::map<const Path*, std::string> kernelNames_;
  std::string dispatchName_, launch_, call_, arguments_;
};

}  // namespace

std::string launchName(const Var& var, const std::string& launch) {
  if (var == dynamicSharedBytes()) return launch + ".shared_bytes";
  if (var->root == builtin(Builtin::GridDim, 0)->root) return launch + ".grid";
  return var->root == builtin(Builtin::BlockDim, 0)->root ? launch + ".block" : var->root->name;
}

PrintedLauncher printLauncher(const Adjoint& adjoint, const std::set<std::string>& macroNames,
                              std::set<std::string>& takenNames) {
  const std::string types = printLocalTypes(adjoint, takenNames);
  const LauncherPrinter printer(adjoint, macroNames, takenNames);
  return {types + printer.print(), printer.dispatchName()};
}

}  // namespace adgen
