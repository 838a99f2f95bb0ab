#include "emit/macro_guard.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/Path.h>

#include "emit/print_body.h"
#include "support/resources.h"

namespace adgen {
namespace {

constexpr const char* kHeading = "// The adjoints hold only for the macros that they were derived under.\n";
constexpr const char* kRemedy = "give adgen and the compiler the same -D and -U options";
constexpr std::size_t kNamesOnALine = 3;

std::string presenceTests(const std::vector<MacroExpectation>& macros, MacroExpectation::Kind kind) {
  std::vector<std::string> names;
  for (const MacroExpectation& macro : macros)
    if (macro.kind == kind) names.push_back(macro.name);
  const std::string wrong = kind == MacroExpectation::Kind::Defined ? "!defined(" : "defined(";
  std::vector<std::string> lines;
  for (std::size_t first = 0; first < names.size(); first += kNamesOnALine)
    lines.push_back(
        wrong + llvm::join(llvm::ArrayRef(names).drop_front(first).take_front(kNamesOnALine), ") || " + wrong) + ")");
  if (lines.empty()) return "";
  return llvm::formatv("#if {0}\n#error \"derived with {1} {2}: {3}\"\n#endif\n", llvm::join(lines, " || \\\n    "),
                       lines.size() > 2 ? "the macros above" : llvm::join(names, ", "),
                       kind == MacroExpectation::Kind::Defined ? "defined" : "undefined", kRemedy);
}

std::string valueTest(const MacroExpectation& macro) {
  std::string text = "ADGEN_EXPECT_MACRO(" + macro.name + ", " + macro.value + ");\n";
  // Such a definition may hold # or ##, and these mean something only inside another.
  if (!macro.parameters.empty())
    text = llvm::formatv(
        "#define ADGEN_EXPECTED{1} {2}\nADGEN_EXPECT_MACRO({0}{1}, ADGEN_EXPECTED{1});\n"
        "#undef ADGEN_EXPECTED\n",
        macro.name, macro.parameters, macro.value);
  return macro.kind == MacroExpectation::Kind::Default ? "#ifdef " + macro.name + "\n" + text + "#endif\n" : text;
}

bool hasValue(const MacroExpectation& macro) {
  return macro.kind == MacroExpectation::Kind::Value || macro.kind == MacroExpectation::Kind::Default;
}

std::string testsOf(const std::vector<MacroExpectation>& macros) {
  std::string text =
      presenceTests(macros, MacroExpectation::Kind::Undefined) + presenceTests(macros, MacroExpectation::Kind::Defined);
  for (const MacroExpectation& macro : llvm::make_filter_range(macros, hasValue)) text += valueTest(macro);
  return text;
}

std::string architectureTest(const MacroGuard& guard) {
  if (guard.architectureTests.empty()) return "";
  return llvm::formatv(
      "#if defined(__CUDA_ARCH__) && !({0}) && !defined({1})\n#error \"derived for sm_{2}, but the source tests "
      "__CUDA_ARCH__: give adgen this -arch, or define {1} if the branches agree\"\n#endif\n",
      llvm::join(guard.architectureTests, " && "), kAnyArchitecture, guard.architecture / 10);
}

// Clang includes <cuda.h> by itself. nvcc doesn't, and a copy needn't.
std::string versionTest(llvm::StringRef test, bool includesSource) {
  const bool needsHeader = test.starts_with("CUDA_VERSION");
  return llvm::formatv(
      "#if {0}!({1}) && !defined({2})\n#error \"derived with {1}, which the source tests: {3}give adgen this toolkit, "
      "or define {2} if the branches agree\"\n#endif\n",
      needsHeader && !includesSource ? "defined(CUDA_VERSION) && " : "", test, kAnyInstallation,
      needsHeader && includesSource ? "include <cuda.h> there, " : "");
}

std::string defineQueryMacro(const std::string& query) {
  return llvm::formatv("#ifdef {0}\n#define {1}(x) {0}(x)\n#else\n#define {1}(x) 0\n#endif\n", query,
                       macroAsking(query));
}

std::string compilerTest(const std::string& test, llvm::StringRef path) {
  return llvm::formatv(
      "#if defined(__CUDA_ARCH__) && ({0}) && !defined({1})  // tested in {2}\n"
      "#error \"derived from the branch that Clang takes, and this compiler takes another: define {1} if the branches "
      "agree, or have the source choose this one when __ADGEN__ is defined\"\n#endif\n",
      test, kAnyCompiler, inComment(llvm::sys::path::filename(path).str()));
}

std::string headerTest(const HeaderExpectation& header, llvm::StringRef sourcePath) {
  std::string found = llvm::formatv(header.isAngled ? "__has_include(<{0}>)" : "__has_include(\"{0}\")", header.name);
  if (const llvm::StringRef folder = llvm::sys::path::parent_path(sourcePath);
      header.isSoughtBesideSource && !folder.empty())
    found = llvm::formatv("({0} || __has_include(\"{1}/{2}\"))", found, folder, header.name);
  return llvm::formatv(
      "#if {0}{1} && !defined({2})\n#error \"derived {3} {4}, which the source looks for: give adgen and the compiler "
      "the same -I options\"\n#endif\n",
      header.exists ? "!" : "", found, kAnyInstallation, header.exists ? "with" : "without", header.name);
}

std::string section(const std::string& tests) { return tests.empty() ? "" : kHeading + tests + "\n"; }

}  // namespace

GuardText printGuard(const MacroGuard& guard, const std::string& sourcePath, bool includesSource) {
  std::vector<MacroExpectation> early, late;
  for (const MacroExpectation& macro : guard.macros)
    (includesSource && macro.holdsAfterSource ? late : early).push_back(macro);
  GuardText text{architectureTest(guard) + testsOf(early), testsOf(late)};
  for (const std::string& test : guard.versionTests)
    (includesSource ? text.afterSource : text.beforeSource) += versionTest(test, includesSource);
  for (const std::string& query : guard.queries) text.beforeSource += defineQueryMacro(query);
  for (const auto& [test, path] : guard.compilerTests) text.beforeSource += compilerTest(test, path);
  // A copy is meant to build without the headers that it was made from.
  for (const HeaderExpectation& header : guard.headers)
    if (includesSource || !header.exists) text.beforeSource += headerTest(header, sourcePath);
  if (llvm::any_of(guard.macros, hasValue))
    (llvm::any_of(early, hasValue) ? text.beforeSource : text.afterSource)
        .insert(0, resource("templates/output/expect_macro.h"));
  return {section(text.beforeSource), section(text.afterSource)};
}

}  // namespace adgen
