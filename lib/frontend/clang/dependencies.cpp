#include "frontend/clang/dependencies.h"

#include "frontend/clang/excerpt.h"
#include "frontend/clang/macro_inputs.h"
#include "frontend/clang/private_copy.h"
#include "frontend/clang/reached_errors.h"

namespace adgen {
namespace {

// The declarations that the importer starts from.
std::vector<const clang::Decl*> rootsOf(const Annotations& annotations) {
  std::vector<const clang::Decl*> roots;
  for (const Target& target : llvm::concat<const Target>(annotations.targets(), annotations.adjoints()))
    llvm::append_range(roots, annotations.instancesOf(target));
  return roots;
}

// The launcher repeats `size` clauses, and a role may be given to a variable that the kernel never touches.
std::set<std::string> wordsInClauses(const Annotations& annotations) {
  std::set<std::string> words;
  for (const Target& target : annotations.targets()) {
    for (const SizeClause& size : target.directive.reverse.sizes)
      for (const Token& token : size.expression)
        if (token.kind == Token::Kind::Word) words.insert(token.text);
    for (const RoleClause& role : target.directive.reverse.roles)
      for (const llvm::StringRef part : llvm::split(llvm::StringRef(role.name.text).split('.').first, "::"))
        words.insert(part.str());
  }
  return words;
}

void addCallees(const Formula& formula, std::set<std::string>& words) {
  if (formula.kind == Formula::Kind::Call)
    for (const llvm::StringRef part : llvm::split(formula.text, "::")) words.insert(part.str());
  for (const Formula& operand : formula.operands) addCallees(operand, words);
}

// A rule of the user's may call functions of the user's.
std::set<std::string> wordsInRules(const RuleSet& rules, const llvm::StringSet<>& usedNames) {
  const auto isUsed = [&](llvm::StringRef name) { return usedNames.contains(name.substr(name.rfind(':') + 1)); };
  std::set<std::string> words;
  for (const Rule& rule : rules.all())
    if (!rule.builtIn && llvm::any_of(rule.names, isUsed))
      for (const std::optional<Formula>& partial : rule.partials)
        if (partial) addCallees(*partial, words);
  return words;
}

}  // namespace

Dependencies::Dependencies(const ParsedFile& file, const Annotations& annotations, const RuleSet& rules)
    : file_(file), annotations_(annotations), reach_(file.ast, file.includes) {
  reach_.add(rootsOf(annotations));
  reach_.addWords(wordsInRules(rules, file.namesUsedBy(reach_)));
  refuseReachedErrors(file, reach_);
}

MacroGuard Dependencies::guard() const { return macroInputsOf(file_, reach_); }

std::optional<std::string> Dependencies::excerpt(const SourceRequest& request,
                                                 std::set<std::string>& hostBodies) const {
  Reach reach = reach_;
  reach.addWords(wordsInClauses(annotations_));
  refuseReachedErrors(file_, reach);
  if (request.excerpt == Excerpt::Private) {
    refuseSharedState(file_, reach);
    refuseUncertainMacros(request.compiler);
  }
  std::string text = excerptOf(file_, reach, request.excerpt);
  if (std::ranges::includes(hostBodies, reach.skippedCallees())) return text;
  hostBodies.insert(reach.skippedCallees().begin(), reach.skippedCallees().end());
  return std::nullopt;
}

// An output that includes its source can test what such a header really does. A copy never sees it.
void Dependencies::refuseUncertainMacros(const CompilerOptions& options) const {
  // What some library lacks, far from the kernel, is unlikely to be the kernel's configuration.
  std::set<clang::FileID> nearby = {file_.ast.getSourceManager().getMainFileID()};
  for (const Passage& passage : file_.outline.passagesOf(reach_)) nearby.insert(passage.item->span.file);
  const auto header = llvm::find_if(file_.includes.missing(), [&](const IncludeGraph::MissingHeader& missing) {
    return missing.isQuoted && !missing.name.ends_with(".grad.h") &&
           nearby.contains(file_.text.at(missing.location).file);
  });
  if (header == file_.includes.missing().end()) return;
  for (const MacroExpectation& macro : guard().macros)
    if (macro.allowsUndefined() && !llvm::is_contained(options.macroFlags, "-U" + macro.name))
      refuse(file_.sources.locate(header->location),
             quote(header->name) + " is missing, and may define " + quote(macro.name) + ", which the kernel depends on",
             "name the header's folder with -I, or settle the macro with -D or -U");
}

}  // namespace adgen
