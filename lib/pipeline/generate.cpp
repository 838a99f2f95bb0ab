#include "pipeline/generate.h"

#include <llvm/ADT/StringExtras.h>

#include <filesystem>

#include "emit/c_interface.h"
#include "emit/c_parameters.h"
#include "emit/files.h"
#include "frontend/import.h"
#include "pipeline/passes.h"
#include "pipeline/portability.h"

namespace adgen {
namespace {

namespace fs = std::filesystem;

bool copiesSource(const Request& request) {
  return request.standalone || request.isForBinding || request.platform != Platform::Cuda;
}

std::string headerNameFor(const Request& request) {
  fs::path output = request.outputPath;
  return output.empty() ? fs::path(request.sourcePath).stem().string() + ".grad.h"
                        : output.filename().replace_extension(".h").string();
}

SourceRequest sourceRequestFor(const Request& request) {
  SourceRequest source{request.sourcePath, request.compiler, {}, headerNameFor(request)};
  for (const auto& [directive, flags] : {std::pair("reverse ", &request.reverseFlags),
                                         {"forward ", &request.forwardFlags},
                                         {"check ", &request.checkFlags}})
    for (const std::string& flag : *flags) source.directives.push_back(directive + flag);
  source.isForHostCompiler = request.platform == Platform::Cpu;
  if (request.wantsExcerpt) source.excerpt = Excerpt::WithKernels;
  if (!copiesSource(request)) return source;
  source.excerpt = request.standalone ? Excerpt::Private : Excerpt::WithKernels;
  // As the compiler will look for them: beside the header, and then along the include path.
  for (const std::string& name : request.headerIncludes) {
    const fs::path folder = fs::absolute(request.outputPath.empty() ? "." : request.outputPath).parent_path();
    const fs::path besideHeader = fs::weakly_canonical(folder / name);
    const fs::path besideSource = fs::absolute(request.sourcePath).parent_path() / name;
    source.includedAhead.push_back(fs::exists(besideHeader)   ? besideHeader.string()
                                   : fs::exists(besideSource) ? besideSource.string()
                                                              : name);
  }
  return source;
}

std::string warningAbout(const std::vector<std::string>& missingHeaders) {
  if (missingHeaders.empty()) return "";
  return "derived without " + quote(llvm::join(missingHeaders, "', '")) +
         " (not found); if a missing header has overloads or macros for the kernel, name its folder with -I";
}

// "scale<float>", "ops::scale" and "scale_grad" may all mean the same.
bool answersTo(const Signature& signature, std::string name) {
  std::erase(name, ' ');
  return llvm::any_of(std::array{signature.kernelName, signature.launcherName}, [&](const std::string& own) {
    std::string full = "::" + signature.qualify(own);
    std::erase(full, ' ');
    return full.ends_with("::" + name) || full.substr(0, full.find('<')).ends_with("::" + name);
  });
}

void keepBound(std::vector<Kernel>& kernels, const Request& request) {
  std::erase_if(kernels, [](const Kernel& kernel) { return !hasCInterface(kernel.signature); });
  const auto isWanted = [&](const Kernel& kernel) { return answersTo(kernel.signature, request.bound); };
  if (const auto count = llvm::count_if(kernels, isWanted); count != 1) {
    std::vector<std::string> names;
    for (const Kernel& kernel : kernels)
      if (count == 0 || isWanted(kernel)) names.push_back(kernel.signature.qualify(kernel.signature.launcherName));
    refuse({},
           quote(request.sourcePath) + " has " + (count == 0 ? "no gradient" : "several gradients") + " of " +
               quote(request.bound),
           names.empty() ? "put '#pragma adgen reverse' before that kernel or host function"
                         : "name one of these: " + llvm::join(names, ", "));
  }
  std::erase_if(kernels, std::not_fn(isWanted));
  kernels.front().signature.isBound = true;
}

Imported import(const Request& request, const RuleSet& rules) {
  Imported imported = importModule(sourceRequestFor(request), rules);
  if (imported.module.kernels.empty())
    refuse({}, quote(request.sourcePath) + " has nothing to differentiate",
           "put '#pragma adgen reverse' or 'forward' before a function, or pass --reverse 'KERNEL in(x) out(y)'");
  if (request.isForBinding) keepBound(imported.module.kernels, request);
  for (Kernel& kernel : imported.module.kernels) kernel.signature.isReproducible = request.reproducible;
  return imported;
}

// The fast paths trade arithmetic for shuffles, which on a CPU cost more than they save.
bool takesFastPaths(const Request& request) { return request.fastPaths && request.platform != Platform::Cpu; }

}  // namespace

AdjointModule derive(const Request& request) {
  const RuleSet rules = RuleSet::load(request.ruleFiles);
  return differentiate(import(request, rules).module, takesFastPaths(request));
}

Generated generate(const Request& request) {
  const fs::path source = request.sourcePath, output = request.outputPath;
  const RuleSet rules = RuleSet::load(request.ruleFiles);
  auto [module, guard, excerpt, missingHeaders, headers] = import(request, rules);
  const AdjointModule adjoints = differentiate(std::move(module), takesFastPaths(request));

  Generated generated{
      .headerName = headerNameFor(request), .warning = warningAbout(missingHeaders), .inputs = {request.sourcePath}};
  // The file's own name is kept even if it is a link, since its quoted includes are found beside that name.
  const fs::path folder =
      fs::relative(fs::absolute(source).parent_path(), fs::absolute(output.empty() ? "." : output).parent_path());
  const OutputNames names{(folder / source.filename()).lexically_normal().generic_string(),
                          output.empty() ? "" : generated.headerName, request.headerIncludes};
  const OutputStyle style{guard, generated.warning, copiesSource(request) ? std::optional(excerpt) : std::nullopt,
                          request.platform, request.hasCInterface || request.isForBinding};
  llvm::append_range(generated.inputs, headers);
  if (request.platform != Platform::Cuda) refuseUnportable(request, adjoints, names, style, generated.inputs);
  llvm::append_range(generated.inputs, request.ruleFiles);

  Files files = emitFiles(adjoints, names, style);
  generated.source = std::move(files.source);
  generated.header = std::move(files.header);
  generated.cHeader = std::move(files.cHeader);
  if (request.isForBinding) {
    std::vector<std::string> paths = {cudaToolkit(request.compiler)};
    llvm::append_range(paths, generated.inputs);
    generated.description = describeCInterface(adjoints, paths);
  }
  if (request.wantsExcerpt) generated.excerpt = std::move(excerpt);
  for (const Adjoint& adjoint : adjoints.adjoints) generated.signatures.push_back(adjoint.signature);
  return generated;
}

}  // namespace adgen
