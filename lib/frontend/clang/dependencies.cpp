#include "frontend/clang/dependencies.h"

#include "frontend/clang/declarations.h"
#include "frontend/clang/excerpt.h"
#include "frontend/clang/macro_inputs.h"
#include "frontend/clang/private_copy.h"
#include "frontend/clang/reached_errors.h"

namespace adgen {
namespace {

// The supplied adjoints of the functions that are reached so far.
std::vector<const clang::Decl*> adjointsFor(const Reach& reach, const Annotations& annotations) {
  std::vector<const clang::Decl*> adjoints;
  for (const Target& adjoint : annotations.adjoints())
    if (llvm::any_of(reach.declarations(), [&](const clang::Decl* declaration) {
          const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
          return function && fullNameOf(*function) == adjoint.directive.of.value().text;
        }))
      llvm::append_range(adjoints, annotations.instancesOf(adjoint));
  return adjoints;
}

// Generated headers come and go, and declare nothing for a kernel.
bool isGenerated(const IncludeGraph::MissingHeader& header) { return header.name.ends_with(".grad.h"); }

// The launcher repeats `size` clauses, and a role may be given to a variable that the kernel never touches.
std::set<std::string> wordsInClauses(const Annotations& annotations) {
  std::set<std::string> words;
  for (const Target& target : annotations.targets()) {
    for (const SizeClause& size : target.directive.clauses.sizes)
      for (const Token& token : size.expression)
        if (token.kind == Token::Kind::Word) words.insert(token.text);
    for (const RoleClause& role : target.directive.clauses.roles)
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
  for (const Target& target : annotations.targets())
    reach_.add(llvm::to_vector_of<const clang::Decl*>(annotations.instancesOf(target)));
  for (std::size_t known = 0; known < reach_.declarations().size();) {
    known = reach_.declarations().size();
    reach_.addWords(wordsInRules(rules, file.namesUsedBy(reach_)));
    reach_.add(adjointsFor(reach_, annotations));
  }
  refuseReachedErrors(file, reach_);
  guard_ = macroInputsOf(file, reach_);
}

std::vector<std::string> Dependencies::missingHeaders() const {
  std::vector<std::string> names;
  for (const IncludeGraph::MissingHeader& header : file_.includes.missing())
    if (!isGenerated(header) && !file_.includes.isStandard(header.location) && !llvm::is_contained(names, header.name))
      names.push_back(header.name);
  return names;
}

std::optional<std::string> Dependencies::excerpt(const SourceRequest& request,
                                                 std::set<std::string>& hostBodies) const {
  Reach reach = reach_;
  reach.addWords(wordsInClauses(annotations_));
  refuseReachedErrors(file_, reach);
  if (request.excerpt == Excerpt::Private) refuseSharedState(file_, reach);
  std::string text = excerptOf(file_, reach, request.excerpt);
  if (std::ranges::includes(hostBodies, reach.skippedCallees())) return text;
  hostBodies.insert(reach.skippedCallees().begin(), reach.skippedCallees().end());
  return std::nullopt;
}

// An output that includes its source can test what such a header really does, unless the source covers the traces. A
// copy never sees it.
void Dependencies::refuseUncertainMacros(const SourceRequest& request) const {
  const std::set<clang::FileID> nearby = file_.filesHolding(reach_);
  const auto header = llvm::find_if(file_.includes.missing(), [&](const IncludeGraph::MissingHeader& missing) {
    return missing.isQuoted && !isGenerated(missing) && nearby.contains(file_.text.at(missing.location).file);
  });
  if (header == file_.includes.missing().end()) return;
  // What a library does with its own macros is no concern of that header's.
  const auto isBesideHeader = [&](const Span& directive) {
    return directive.file == file_.text.at(header->location).file ||
           directive.file == file_.ast.getSourceManager().getMainFileID();
  };
  const auto isCovered = [&](const MacroExpectation& macro) {
    return !macro.holdsAfterSource && llvm::any_of(file_.macros.directivesOn(macro.name), isBesideHeader);
  };
  for (const MacroExpectation& macro : guard_.macros)
    if (macro.allowsUndefined() && (request.excerpt == Excerpt::Private || isCovered(macro)) &&
        !llvm::is_contained(request.compiler.macroFlags, "-U" + macro.name))
      refuse(file_.sources.locate(header->location),
             quote(header->name) + " is missing, and may define " + quote(macro.name) + ", which the kernel depends on",
             "name the header's folder with -I, or settle the macro with -D or -U");
}

}  // namespace adgen
