#include "emit/host_function.h"

#include <llvm/Support/FormatVariadic.h>

#include "emit/dispatch.h"
#include "emit/local_types.h"
#include "emit/print_body.h"

namespace adgen {

const char* runTypeFor(Mode mode) { return mode == Mode::Reverse ? "adgen::Recorder" : "adgen::Sweep"; }

std::string printHostFunction(const Adjoint& adjoint, const std::set<std::string>& macroNames,
                              std::set<std::string>& takenNames) {
  const Signature& signature = adjoint.signature;
  const bool isReverse = signature.mode == Mode::Reverse;
  std::string text = printLocalTypes(adjoint, takenNames);
  for (const std::shared_ptr<const Step>& step : adjoint.steps) text += printStep(*step, macroNames, takenNames) + "\n";

  const std::vector<AdjointParameter> parameters = adjointParameters(signature);
  const std::string run = runNameIn(signature), bodyName = claimName(stemOf(signature) + "_body", takenNames);
  std::set<std::string> names = {run};
  for (const AdjointParameter& parameter : parameters) names.insert(parameter.name);
  for (const Argument* argument : signature.arguments()) names.insert(argument->addressInLauncher());
  // An adjoint has no use for the result, but it and its seed must last until the work has been reversed.
  std::vector<AdjointParameter> inner = parameters;
  std::string locals;
  if (const auto result = std::ranges::find(signature.parameters, Passing::Result, &Parameter::passing);
      isReverse && result != signature.parameters.end()) {
    std::ranges::find(inner, result->arguments.front().adjointName, &AdjointParameter::name)->passing =
        Passing::ConstReference;
    inner.push_back({result->name, result->type->element, Passing::Reference});
    locals = spell(result->type->element, result->name) + "{};\n";
  }
  const std::string arguments = claimName("arguments", names), context = claimName("context", names);
  const std::string body = printArgumentList(signature, arguments, run + ".symbol") + run + ".accept(" + arguments +
                           ");\n\n" + printBody(adjoint.paths.front().kernel, names, macroNames);
  std::string own =
      "// " + describe(signature) + ".\n" +
      (isReverse ? "// It lists the function's work, which the recorder then runs and reverses.\n" : "") +
      printDispatch(signature, bodyName, std::string(runTypeFor(signature.mode)) + "& " + run, inner, body);

  const auto entry = [&](const char* type, const std::string& name, const char* purpose, bool measures) {
    const std::string complete =
        llvm::formatv("{0}.complete([&] {{ {1}({0}{2}); });\n", run, bodyName, forwardedLists(inner).second);
    return llvm::formatv("\n{0}{1} {2}{3}(const adgen::Context& {4}{5}) {{\n{6}{7} {8}(\"{2}\", {4}{9});\n{10}}\n",
                         signature.templateArguments.empty() ? "" : "template <>\n", type, name,
                         signature.templateSuffix(), context, forwardedLists(parameters).first, locals,
                         runTypeFor(signature.mode), run, purpose,
                         measures ? complete + "return " + run + ".workspace_bytes();\n" : "return " + complete)
        .str();
  };
  own += entry("cudaError_t", signature.launcherName, isReverse ? ", adgen::Call::kRun" : "", false);
  if (isReverse) own += entry("size_t", signature.launcherName + "_workspace", ", adgen::Call::kMeasure", true);
  return text + inNamespace(signature, own);
}

}  // namespace adgen
