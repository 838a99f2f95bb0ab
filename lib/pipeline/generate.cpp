#include "pipeline/generate.h"

#include <llvm/ADT/StringExtras.h>

#include <filesystem>

#include "emit/files.h"
#include "frontend/import.h"
#include "pipeline/passes.h"

namespace adgen {
namespace {

namespace fs = std::filesystem;

SourceRequest sourceRequestFor(const Request& request, const std::string& headerName) {
  SourceRequest source{request.sourcePath, request.compiler, {}, headerName};
  for (const auto& [directive, flags] : {std::pair("reverse ", &request.reverseFlags),
                                         {"forward ", &request.forwardFlags},
                                         {"check ", &request.checkFlags}})
    for (const std::string& flag : *flags) source.directives.push_back(directive + flag);
  if (request.wantsExcerpt) source.excerpt = Excerpt::WithKernels;
  if (!request.standalone) return source;
  source.excerpt = Excerpt::Private;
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

}  // namespace

Generated generate(const Request& request) {
  const fs::path source = request.sourcePath, output = request.outputPath;
  Generated generated;
  generated.headerName =
      output.empty() ? source.stem().string() + ".grad.h" : output.filename().replace_extension(".h").string();

  const RuleSet rules = RuleSet::load(request.ruleFiles);
  auto [module, guard, excerpt, missingHeaders, headers] =
      importModule(sourceRequestFor(request, generated.headerName), rules);
  if (module.kernels.empty())
    refuse({}, quote(request.sourcePath) + " has nothing to differentiate",
           "put '#pragma adgen reverse' or 'forward' before a function, or pass --reverse 'KERNEL in(x) out(y)'");
  const AdjointModule adjoints = differentiate(std::move(module), request.fastPaths);

  // The file's own name is kept even if it is a link, since its quoted includes are found beside that name.
  const fs::path folder =
      fs::relative(fs::absolute(source).parent_path(), fs::absolute(output.empty() ? "." : output).parent_path());
  const OutputNames names{(folder / source.filename()).lexically_normal().generic_string(),
                          output.empty() ? "" : generated.headerName, request.headerIncludes};
  generated.inputs = {request.sourcePath};
  llvm::append_range(generated.inputs, llvm::concat<const std::string>(headers, request.ruleFiles));
  generated.warning = warningAbout(missingHeaders);
  std::tie(generated.source, generated.header) =
      emitFiles(adjoints, names, guard, generated.warning, request.standalone ? std::optional(excerpt) : std::nullopt);
  if (request.wantsExcerpt) generated.excerpt = std::move(excerpt);
  for (const Adjoint& adjoint : adjoints.adjoints) generated.signatures.push_back(adjoint.signature);
  return generated;
}

}  // namespace adgen
