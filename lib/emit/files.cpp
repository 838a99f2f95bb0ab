#include "emit/files.h"

#include <clang/Format/Format.h>
#include <clang/Tooling/Core/Replacement.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/xxhash.h>

#include "emit/c_interface.h"
#include "emit/declarations.h"
#include "emit/device_functions.h"
#include "emit/dialect.h"
#include "emit/host_function.h"
#include "emit/launcher.h"
#include "emit/layer.h"
#include "emit/local_types.h"
#include "emit/macro_guard.h"
#include "emit/print_body.h"
#include "emit/support_code.h"
#include "support/resources.h"

namespace adgen {
namespace {

constexpr const char* kWantsSupport = "ADGEN_WITH_SUPPORT_CODE";

std::string formatted(const std::string& code) {
  clang::format::FormatStyle style = clang::format::getGoogleStyle(clang::format::FormatStyle::LK_Cpp);
  style.ColumnLimit = 120;
  style.DerivePointerAlignment = false;
  style.ReflowComments = {};  // never, which is an enumerator or false by LLVM's version
  style.AlignTrailingComments.Kind = clang::format::FormatStyle::TCAS_Never;
  style.AllowShortFunctionsOnASingleLine = clang::format::FormatStyle::SFS_Empty;
  style.AttributeMacros = {"__global__", "__device__", "__restrict__", "__launch_bounds__"};
  const clang::tooling::Range whole(0, static_cast<unsigned>(code.size()));
  return llvm::cantFail(clang::tooling::applyAllReplacements(code, clang::format::reformat(style, code, {whole})));
}

// C++ has no escapes in an #include.
std::string includable(const std::string& path) {
  if (path.find_first_of("\"\n\r") != std::string::npos)
    throw UsageError("the path " + quote(path) +
                     " has a quotation mark or a line break, so it can't stand in an #include; rename it");
  return path;
}

// g++ 12 ignores a request to silence -Wunknown-pragmas, so under nvcc line markers make the source a system header.
void appendInclude(std::string& text, const std::string& path) {
  for (const llvm::StringRef line :
       llvm::split(llvm::StringRef(resource("templates/runtime/include_source.cuh.in")).rtrim(), '\n')) {
    const auto [before, rest] = line.split('@');
    const auto [field, after] = rest.split('@');
    const std::string value = field == "SOURCE" ? includable(path)
                              : field.empty()   ? ""
                                                : std::to_string(llvm::count(text, '\n') + 2);
    text += before.str() + value + after.str() + "\n";
  }
}

void appendCopy(std::string& text, const std::string& copy) {
  const auto [before, after] = llvm::StringRef(resource("templates/output/private_copy.cuh.in")).split("@COPY@");
  if (!copy.empty()) text += before.str() + copy + after.str();
}

// What the header must say for the user's types to be named in it.
struct TypeNeeds {
  std::set<std::string> declarations;
  std::set<std::string> definitions;  // of types that can't be declared ahead

  void add(const TypePtr& type) {
    const TypePtr& named = innermostElement(type);
    if (!named->forwardDeclaration) definitions.insert(named->name);
    if (named->forwardDeclaration && !named->forwardDeclaration->empty())
      declarations.insert(*named->forwardDeclaration);
  }
};

TypeNeeds typeNeedsOf(const AdjointModule& module) {
  TypeNeeds needs;
  for (const Adjoint& adjoint : module.adjoints) {
    for (const Parameter& parameter : adjoint.signature.parameters) needs.add(parameter.type);
    for (const Argument* argument : adjoint.signature.arguments())
      if (!argument->adjointName.empty()) needs.add(argument->type);
    for (const TemplateArgument& argument : adjoint.signature.templateArguments) needs.add(argument.type);
  }
  return needs;
}

void refuseClashes(const AdjointModule& module) {
  std::set<std::string> launchers;
  for (const Adjoint& adjoint : module.adjoints) {
    const Signature& signature = adjoint.signature;
    if (!launchers.insert(signature.qualify(signature.launcherName)).second)
      refuse(signature.location,
             "a launcher named " + quote(signature.launcherName + signature.templateSuffix()) + " is generated twice",
             "give this one another with name(...), or remove the repeated line or instance");
  }
}

std::string declarationsOf(const AdjointModule& module, const TypeNeeds& types, const OutputNames& names) {
  std::string text;
  for (const std::string& path : names.headerIncludes) text += "#include \"" + includable(path) + "\"\n";
  if (names.headerIncludes.empty() && !types.definitions.empty())
    text += "// Include this file after the definition of " + inComment(llvm::join(types.definitions, ", ")) +
            ", or use --header-include.\n";
  for (const std::string& declaration : types.declarations) text += declaration + "\n";
  std::set<std::string> declared;
  for (const Adjoint& adjoint : module.adjoints) text += "\n" + printDeclarations(adjoint, declared);
  return formatted(text);
}

std::string definitionsOf(const AdjointModule& module) {
  std::set<std::string> takenNames = module.globalNames;
  std::vector<std::string> parts;
  for (const AdjointHelper& helper : module.helpers) takenNames.insert(helper.name);
  for (const Adjoint& adjoint : module.adjoints)
    parts.push_back(adjoint.signature.isDeviceFunction ? printDeviceFunction(adjoint, module.macroNames, takenNames)
                    : adjoint.signature.isHostFunction ? printHostFunction(adjoint, module.macroNames, takenNames)
                                                       : printLauncher(adjoint, module.macroNames, takenNames).text);
  // A helper's call may have been tidied away, and an unused one would draw a warning.
  for (const AdjointHelper& helper : llvm::reverse(module.helpers))
    if (llvm::any_of(parts, [&](const std::string& part) { return mentionsWord(part, helper.name); }))
      parts.insert(parts.begin(), printHelper(helper, module.macroNames));
  // Host code adds and copies 16-bit derivatives as floats.
  for (const TypePtr& narrow : {halfType(), bfloatType()})
    if (const auto first = llvm::find_if(parts,
                                         [&](llvm::StringRef part) {
                                           return part.contains("adgen::reals<" + narrow->name) ||
                                                  part.contains("adgen::real_at<" + narrow->name);
                                         });
        first != parts.end())
      first->insert(0, printConversions(narrow));
  return formatted(llvm::join(parts, "\n"));
}

std::string guardFor(const AdjointModule& module, const std::string& fileName) {
  std::string launchers;
  for (const Adjoint& adjoint : module.adjoints)
    launchers += adjoint.signature.qualify(adjoint.signature.launcherName) + " ";
  const std::string guard = "ADGEN_HEADER_" + llvm::utohexstr(llvm::xxh3_64bits(llvm::StringRef(launchers + fileName)));
  return "#ifndef " + guard + "\n#define " + guard + "\n\n";
}

// Another platform has no CUDA to test the version of, and its copy keeps the branches that adgen took.
MacroGuard guardOn(Platform platform, const MacroGuard& guard) {
  return platform == Platform::Cuda ? guard : MacroGuard{guard.macros};
}

}  // namespace

Files emitFiles(const AdjointModule& module, const OutputNames& names, const OutputStyle& style) {
  refuseClashes(module);
  const Platform platform = style.platform;
  const TypeNeeds types = typeNeedsOf(module);
  const std::string declarations = declarationsOf(module, types, names);
  const CInterface c = style.hasCInterface ? printCInterface(module) : CInterface{};
  const std::string definitions = definitionsOf(module) + formatted(c.definitions);
  const std::string banner = "// Generated by adgen from " + inComment(llvm::sys::path::filename(names.source).str()) +
                             ". Edit that file, not this one.\n";
  const Layer layer = layerFor(platform, style.copy.value_or(""), definitions, style.macros.architecture);

  std::string header = guardFor(module, names.header) + layer.types + "\n";
  header +=
      std::string(resource("templates/runtime/interface.h")) + "\n" + llvm::StringRef(declarations).ltrim('\n').str();
  header += "\n#endif\n\n// The rest is support code, which only the generated source file asks for.\n";
  header +=
      "#ifdef " + std::string(kWantsSupport) + "\n" + layer.code + supportCodeFor(definitions, platform) + "#endif\n";

  // The header comes first, out of reach of the source's macros, unless it needs the source's types.
  const std::string own = names.header.empty() ? header : "#include \"" + includable(names.header) + "\"\n";
  const bool needsSource = names.headerIncludes.empty() && !types.definitions.empty();
  std::string source = banner + (style.warning.empty() ? "" : "// Warning: " + inComment(style.warning) + ".\n");
  source += "#define " + std::string(kWantsSupport) + "\n";
  source += (!needsSource ? own : layer.code.empty() ? "" : layer.types + layer.code) + "\n";
  const GuardText macroTests =
      printGuard(guardOn(platform, style.macros), names.source, /*includesSource=*/!style.copy);
  source += macroTests.beforeSource;
  style.copy ? appendCopy(source, layer.copy) : appendInclude(source, names.source);
  source += (needsSource ? own : "") + (source.ends_with("\n\n") ? "" : "\n") + macroTests.afterSource + definitions;
  return {inDialect(source, platform), names.header.empty() ? "" : inDialect(banner + header, platform),
          style.hasCInterface
              ? banner + guardFor(module, "C " + names.header) + formatted(c.declarations) + "\n#endif\n"
              : ""};
}

}  // namespace adgen
