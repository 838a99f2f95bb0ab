#include "frontend/clang/compiler_tests.h"

#include <llvm/Support/Regex.h>

namespace adgen {
namespace {

namespace tok = clang::tok;
using RawTokens = llvm::ArrayRef<RawToken>;

constexpr unsigned kDeepestDecoration = 4;  // macros within macros

bool isDecoration(const ParsedFile& file, llvm::StringRef macro, unsigned depth);

// The macro's definitions and #undefs, skipped or not.
std::vector<Span> linesOn(const ParsedFile& file, llvm::StringRef macro) {
  std::vector<Span> lines = file.macros.directivesOn(macro);
  for (Span& line : lines) line = file.text.directiveAt(file.text.start(line));
  return lines;
}

RawTokens afterParentheses(RawTokens tokens) {
  if (tokens.empty() || tokens.front().kind != tok::l_paren) return tokens;
  int open = 0;
  do
    open +=
        static_cast<int>(tokens.front().kind == tok::l_paren) - static_cast<int>(tokens.front().kind == tok::r_paren);
  while (!(tokens = tokens.drop_front()).empty() && open > 0);
  return tokens;
}

bool isDecoration(const ParsedFile& file, RawTokens tokens, unsigned depth) {
  static const llvm::Regex kSpecifier(
      "^(static|inline|constexpr|noexcept|alignas|\\[|]|nodiscard|maybe_unused|fallthrough|likely|unlikely|_Pragma|"
      "__(align|host|device|global|forceinline|noinline|inline|restrict|attribute|declspec|pragma|launch_bounds)(__)?)"
      "$");
  for (; !tokens.empty(); tokens = afterParentheses(tokens.drop_front()))
    if (!kSpecifier.match(tokens.front().text) && !isDecoration(file, tokens.front().text, depth + 1)) return false;
  return true;
}

bool isDecoration(const ParsedFile& file, llvm::StringRef macro, unsigned depth) {
  const std::vector<Span> lines = linesOn(file, macro);
  const auto holdsPragma = [&](const Span& line) { return file.text.text(line).contains_insensitive("pragma"); };
  const auto decorates = [&](const Span& line) {
    const std::vector<RawToken> tokens = file.text.tokens(line);
    if (tokens.size() <= 3) return true;
    RawTokens body = RawTokens(tokens).drop_front(3);
    const bool hasParameters = body.front().span.begin == tokens[2].span.end;
    if (hasParameters) body = afterParentheses(body);
    // An empty one may drop a statement, as a macro for logging does, so another must say what it is for.
    return hasParameters && body.empty() ? llvm::any_of(lines, holdsPragma) : isDecoration(file, body, depth);
  };
  return depth < kDeepestDecoration && !lines.empty() && llvm::all_of(lines, decorates);
}

bool isInLibrary(const ParsedFile& file, const Span& span) {
  static const llvm::Regex kFolders("(^|/)(glm|Eigen|ATen|c10|cutlass|cute|thrust|cub)/");
  const clang::SourceManager& sources = file.ast.getSourceManager();
  const clang::SourceLocation include = sources.getIncludeLoc(span.file);
  if (include.isInvalid()) return false;
  return sources.isInSystemHeader(file.text.start(span)) ||
         kFolders.match(file.text.text(file.text.directiveAt(include))
                            .drop_until([](char c) { return c == '<' || c == '"'; })
                            .drop_front()) ||
         isInLibrary(file, file.text.at(include));
}

bool isQuery(llvm::StringRef name) { return name.starts_with("__has_") && !name.starts_with("__has_include"); }

// The query that the use is, or that it passes its argument on to, as after `#define HAS(x) __has_feature(x)`.
llvm::StringRef queryAskedBy(const MacroUse& use) {
  if (!use.needsValue || !use.definition) return "";
  if (isQuery(use.name)) return use.name;
  const llvm::ArrayRef<clang::Token> body = use.definition->tokens();
  const bool passesOn = body.size() == 4 && body[0].is(tok::identifier) && use.definition->getNumParams() == 1 &&
                        body[2].getIdentifierInfo() == use.definition->params().front();
  return passesOn && isQuery(body[0].getIdentifierInfo()->getName()) ? body[0].getIdentifierInfo()->getName() : "";
}

std::string differsFrom(const ParsedFile& file, const MacroUse& use) {
  const std::string name = use.name.str();
  if (isQuery(name) && use.needsValue) return "!defined(__clang__)";
  if (!use.definition) return "defined(" + name + ")";
  return use.needsValue && use.definition->getNumTokens() == 1
             ? name + " != " + file.preprocessor.getSpelling(use.definition->tokens().front())
             : "!defined(" + name + ")";
}

// Every compiler of CUDA agrees on the presence of these, or they have a guard of their own.
bool mayDiffer(llvm::StringRef name, bool needsValue) {
  static const llvm::Regex kSettled("^_*ADGEN_|^__(has_include|CUDACC__$|CUDACC_VER_|CUDA_ARCH__$)");
  return name == "__cplusplus" || isQuery(name) ? needsValue : belongsToCompiler(name) && !kSettled.match(name);
}

// The directive's condition, with what all other macros were here. Empty if one of them is no plain number.
std::string restated(const ParsedFile& file, const Span& directive, std::set<std::string>& queries) {
  const std::vector<RawToken> tokens = file.text.tokens(directive);
  bool testsPresence = tokens[1].text.ends_with("def");
  std::string text = tokens[1].text.ends_with("ndef") ? "!" : "";
  for (RawTokens rest = RawTokens(tokens).drop_front(2); !rest.empty(); rest = rest.drop_front()) {
    const RawToken& token = rest.front();
    if (token.text == "defined" || (testsPresence && token.kind == tok::l_paren)) {
      testsPresence = true;
      continue;
    }
    const std::vector<MacroUse> uses = file.macros.usesIn(token.span);
    const clang::MacroInfo* macro = uses.empty() ? nullptr : uses.front().definition;
    std::string word = token.text.str();
    if (const llvm::StringRef query = uses.empty() ? "" : queryAskedBy(uses.front()); !query.empty()) {
      word = macroAsking(*queries.insert(query.str()).first);
    } else if (token.isWord() && mayDiffer(word, !testsPresence)) {
      if (testsPresence) word = "defined(" + word + ")";
    } else if (!uses.empty() && (testsPresence || !macro)) {
      word = macro ? "1" : "0";
    } else if (macro) {
      if (macro->getNumTokens() != 1 || !macro->tokens().front().is(tok::numeric_constant)) return "";
      word = file.preprocessor.getSpelling(macro->tokens().front());
    }
    text += (text.empty() || text.ends_with('(') || text.ends_with('!') || word == ")" ? "" : " ") + word;
    if (std::exchange(testsPresence, false) && (&token - 1)->kind == tok::l_paren) rest = rest.drop_front();
  }
  return text;
}

}  // namespace

bool belongsToCompiler(llvm::StringRef name) {
  static const llvm::Regex kNames(
      "^_*ADGEN_|^_(MSC_|MSVC_|M_)|^__CUDA(CC|_ARCH|_API_VER|__)|"
      "^__(NV|nv_|CLANG|clang|GNU|GCC|GXX|STDC|cpp_|has_|OPTIMIZE|SSE|AVX|FMA|F16C|ARM_|x86|i386|INTEL|aarch64)");
  return kNames.match(name);
}

bool isDecoration(const ParsedFile& file, llvm::StringRef macro) { return isDecoration(file, macro, 0); }

bool isDecoration(const ParsedFile& file, const Conditional& conditional) {
  std::vector<RawToken> tokens = file.text.tokens(conditional.span);
  for (const auto& [hash, name] : llvm::zip(tokens, llvm::drop_begin(tokens)))
    if (hash.kind == tok::hash && llvm::is_contained({"define", "undef", "include"}, name.text)) return false;
  std::erase_if(tokens, std::mem_fn(&RawToken::inDirective));
  return isDecoration(file, tokens, 0);
}

bool isDefinedAlike(const ParsedFile& file, llvm::StringRef macro) {
  const std::vector<Span> lines = linesOn(file, macro);
  return lines.size() > 1 && llvm::all_of(lines, [&](const Span& line) {
           return std::ranges::equal(file.text.tokens(line), file.text.tokens(lines.front()), {}, &RawToken::text,
                                     &RawToken::text);
         });
}

std::vector<std::string> compilerTestsOf(const ParsedFile& file, const Conditional& conditional,
                                         std::set<std::string>& queries) {
  std::vector<std::string> tests;
  if (isInLibrary(file, conditional.span)) return tests;
  for (const Span& directive : conditional.directives) {
    std::vector<MacroUse> uses = file.macros.usesIn(directive);
    std::erase_if(uses, [](const MacroUse& use) { return !mayDiffer(use.name, use.needsValue); });
    if (uses.empty()) continue;
    const bool failed = llvm::any_of(conditional.skipped, [&](const Span& skipped) {
      return skipped.overlaps(directive) && skipped.end > directive.end;
    });
    if (const std::string condition = restated(file, directive, queries); !condition.empty())
      tests.push_back(failed ? condition : "!(" + condition + ")");
    else
      for (const MacroUse& use : uses) tests.push_back(differsFrom(file, use));
  }
  return tests;
}

}  // namespace adgen
