#include "pipeline/generate.h"

#include <filesystem>

#include "emit/files.h"
#include "frontend/import.h"
#include "pipeline/passes.h"

namespace adgen {

Generated generate(const Request& request) {
  namespace fs = std::filesystem;
  const fs::path source = request.sourcePath, output = request.outputPath;
  Generated generated;
  generated.headerName =
      output.empty() ? source.stem().string() + ".grad.h" : output.filename().replace_extension(".h").string();

  const RuleSet rules = RuleSet::load(request.ruleFiles);
  Module module = importModule(
      {request.sourcePath, request.compiler, request.reverseFlags, request.checkFlags, generated.headerName}, rules);
  if (module.kernels.empty())
    refuse({}, quote(request.sourcePath) + " has nothing to differentiate",
           "put '#pragma adgen reverse' before a kernel, or pass --reverse 'KERNEL in(x) out(y)'");
  const AdjointModule adjoints = differentiate(std::move(module));

  // The file's own name is kept even if it is a link, since its quoted includes are found beside that name.
  const fs::path folder =
      fs::relative(fs::absolute(source).parent_path(), fs::absolute(output.empty() ? "." : output).parent_path());
  const OutputNames names{(folder / source.filename()).lexically_normal().generic_string(),
                          output.empty() ? "" : generated.headerName, request.headerIncludes};
  std::tie(generated.source, generated.header) = emitFiles(adjoints, names);
  for (const Adjoint& adjoint : adjoints.adjoints) generated.signatures.push_back(adjoint.signature);
  return generated;
}

}  // namespace adgen
