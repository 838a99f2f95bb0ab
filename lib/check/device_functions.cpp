#include "check/device_functions.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "check/harness.h"
#include "check/layout.h"
#include "support/fill_template.h"

namespace adgen::checking {
namespace {

constexpr const char* kThreads = "adgen_threads";

bool isPerThread(const Parameter& parameter) {
  return parameter.isReference() || (!parameter.type->isPointer() && parameter.arguments.size() == 1 &&
                                     parameter.arguments[0].name == parameter.name);
}

void adaptCase(CheckCase& check, const Signature& function) {
  std::string threads = "1LL";
  for (std::vector<ClauseText>* extent : {&check.grid, &check.block}) {
    if (extent->empty()) extent->push_back({"1", check.location});
    for (const ClauseText& size : *extent) threads += " * static_cast<unsigned>(" + size.text + ")";
  }
  const auto setsEachThread = [&](const Binding& let) {
    return llvm::any_of(function.parameters, [&](const Parameter& parameter) {
      return isPerThread(parameter) && pathWithin(let.name, parameter.name);
    });
  };
  llvm::copy_if(check.lets, std::back_inserter(check.fills), setsEachThread);
  std::erase_if(check.lets, setsEachThread);
  check.lets.push_back({kThreads, check.location, {threads, check.location}});
}

Signature callingKernelOf(const Signature& function) {
  Signature kernel = function;
  kernel.isDeviceFunction = false;
  kernel.kernelName = function.launcherName + "_forward_calls";
  for (Parameter& parameter : kernel.parameters) {
    if (isPerThread(parameter)) {
      if (!parameter.isReference()) parameter.type = parameter.arguments[0].type = pointerTo(parameter.type);
      parameter.arguments[0].size = {kThreads, function.location};
    }
    parameter.passing = Passing::Value;
  }
  kernel.parameters.push_back({kThreads, offsetType()});
  for (CheckCase& check : kernel.checks) adaptCase(check, function);
  return kernel;
}

std::string callingCode(const Signature& function, const Signature& kernel) {
  std::vector<std::string> own, all, passed, forward, adjoint, kinds;
  std::string result;
  const bool isForward = function.mode == Mode::Forward;
  for (const auto& [original, parameter] : llvm::zip(function.parameters, kernel.parameters)) {
    const std::string element = isPerThread(original) ? "[adgen_thread]" : "";
    own.push_back(spell(parameter.type, parameter.name));
    all.push_back(own.back());
    passed.push_back(parameter.name);
    if (original.passing == Passing::Result) {
      result = parameter.name + element + " = ";
    } else {
      forward.push_back(parameter.name + element);
      adjoint.push_back(forward.back());
    }
    for (const Argument& argument : parameter.arguments) {
      if (argument.adjointName.empty()) continue;
      all.push_back(spell(argument.adjointType(), argument.adjointName));
      passed.push_back(argument.adjointName);
      adjoint.push_back(argument.isArray() ? argument.adjointName + element
                                           : (isForward ? "" : "*") + argument.adjointName);
    }
  }
  for (const TemplateArgument& argument : function.templateArguments) kinds.push_back(argument.kind);
  for (std::vector<std::string>* list : {&own, &all}) list->emplace_back("long long");
  passed.emplace_back("0");
  return fillTemplate(
      "templates/check/calling_kernels.cu.in",
      llvm::json::Object{
          {"open", function.namespaces.empty() ? "" : "namespace " + llvm::join(function.namespaces, "::") + " {"},
          {"close", function.namespaces.empty() ? "" : "}"},
          {"isTemplate", !kinds.empty()},
          {"kinds", llvm::join(kinds, ", ")},
          {"instance", function.templateSuffix()},
          {"function", function.kernelName},
          {"kernel", kernel.kernelName},
          {"launcher", function.launcherName},
          {"own", llvm::join(own, ", ")},
          {"all", llvm::join(all, ", ")},
          {"passed", llvm::join(passed, ", ")},
          {"result", result},
          {"tangentResult", isForward ? result : ""},
          {"forward", llvm::join(forward, ", ")},
          {"adjoint", llvm::join(adjoint, ", ")}});
}

}  // namespace

Generated withCallingKernels(Generated generated) {
  for (Signature& signature : generated.signatures) {
    if (!signature.isDeviceFunction || signature.checks.empty()) continue;
    Signature kernel = callingKernelOf(signature);
    generated.source += callingCode(signature, kernel);
    signature = std::move(kernel);
  }
  return generated;
}

}  // namespace adgen::checking
