#include "emit/dialect.h"

#include <clang/Lex/Lexer.h>
#include <llvm/ADT/StringExtras.h>

#include <map>
#include <set>

namespace adgen {
namespace {

// The tokens of a text, each of which can be given another spelling.
class Tokens {
 public:
  explicit Tokens(const std::string& code) {
    clang::LangOptions language;
    language.CPlusPlus = language.CPlusPlus11 = language.CPlusPlus14 = language.LineComment = true;
    language.RawStringLiterals = language.CUDA = true;
    clang::Lexer lexer({}, language, code.c_str(), code.c_str(), code.c_str() + code.size());
    const char* done = code.c_str();
    for (clang::Token token; lexer.LexFromRawLexer(token), token.isNot(clang::tok::eof);) {
      const char* start = lexer.getBufferLocation() - token.getLength();
      all_.push_back({{done, start}, {start, token.getLength()}, token.isAtStartOfLine()});
      done = lexer.getBufferLocation();
    }
    rest_ = done;
  }

  std::size_t size() const { return all_.size(); }
  std::string& operator[](std::size_t at) { return at < all_.size() ? all_[at].text : beyond_ = ""; }
  bool isWord(std::size_t at) { return llvm::isAlpha((*this)[at][0]) || (*this)[at][0] == '_'; }

  std::size_t find(std::size_t from, llvm::StringRef text) {
    while (from < size() && all_[from].text != text) ++from;
    return from;
  }

  // The bracket that matches this one, which opens if `step` is 1 and closes if it is -1.
  std::size_t partnerOf(std::size_t at, int step) {
    const bool isRound = all_[at].text == "(" || all_[at].text == ")";
    for (std::ptrdiff_t depth = 0; at < size(); at += step) {
      const std::string& text = all_[at].text;
      if (text.find_first_not_of("<>()") == std::string::npos)
        depth += llvm::count(text, isRound ? '(' : '<') - llvm::count(text, isRound ? ')' : '>');
      if (depth == 0) break;
    }
    return at;
  }

  void erase(std::size_t first, std::size_t last) {
    for (std::size_t at = first; at <= last && at < size(); ++at) all_[at] = {at == first ? all_[at].space : ""};
  }

  void eraseLine(std::size_t first) {
    std::size_t last = first;
    while (last + 1 < size() && !all_[last + 1].startsLine) ++last;
    erase(first, last);
    all_[first].space.erase(std::min(all_[first].space.rfind('\n'), all_[first].space.size()));
  }

  std::string joined() const {
    std::string text;
    for (const Token& token : all_) text += token.space + token.text;
    return text + rest_;
  }

 private:
  struct Token {
    std::string space, text;  // the first holds the comments before it too
    bool startsLine = false;
  };

  std::vector<Token> all_;
  std::string rest_, beyond_;
};

// Where the kernel's name begins, with its namespaces and template arguments.
std::size_t startOfKernel(Tokens& tokens, std::size_t launch) {
  std::size_t at = launch - 1;
  if (tokens[at] == ")") return tokens.partnerOf(at, -1);
  if (tokens[at].ends_with('>')) at = tokens.partnerOf(at, -1) - 1;
  const auto isNamespace = [&](std::size_t word) {
    return tokens.isWord(word) && !llvm::is_contained({"else", "do", "return"}, tokens[word]);
  };
  while (tokens[at - 1] == "::" || tokens[at - 1] == "##") at -= isNamespace(at - 2) ? 2 : 1;
  return at;
}

// Whether no bracket that opens from `first` on is still open at `at`.
bool isOutermost(Tokens& tokens, std::size_t first, std::size_t at) {
  int depth = 0;
  for (; first < at; ++first)
    depth += llvm::is_contained({"(", "{", "<"}, tokens[first]) - llvm::is_contained({")", "}", ">"}, tokens[first]);
  return depth == 0;
}

// The lambda leaves overloads and template arguments to the compiler.
void rewriteLaunch(Tokens& tokens, std::size_t at) {
  std::size_t end = tokens.find(at, ">>>");
  while (end < tokens.size() && tokens[end + 1] != "(") end = tokens.find(end + 1, ">>>");
  if (end == tokens.size()) return;
  bool hasBraces = false;
  for (std::size_t word = tokens.partnerOf(end + 1, 1); word > end; --word) {
    if (tokens[word] == "NULL") tokens[word] = "nullptr";  // or it would arrive as an integer
    const bool isWhole = tokens.partnerOf(end + 1, 1) == word + 1 || tokens[word + 1] == ",";
    if (tokens[word] == "0" && isWhole && (word == end + 2 || tokens[word - 1] == ",") &&
        isOutermost(tokens, end + 2, word))
      tokens[word] = "adgen::layer::Zero()";
    hasBraces = hasBraces || (tokens[word] == "{" && (word == end + 2 || tokens[word - 1] == ","));
  }
  tokens[startOfKernel(tokens, at)].insert(
      0, hasBraces ? "adgen::layer::launch(" : "adgen::layer::launch([&](auto&... adgen_arguments) { ");
  tokens[at] = hasBraces ? ", " : "(adgen_arguments...); }, ";
  tokens[end] = ")";
}

// The CPU's version needs the kernel's type.
void uncastKernel(Tokens& tokens, std::size_t first) {
  const std::size_t type = first + (tokens[first] == "(" ? 1 : 2);
  const std::size_t star = type + (tokens[type] == "const" ? 2 : 1);
  if (tokens[star - 1] != "void" || tokens[star] != "*") return;
  if (tokens[first] == "(" || tokens[first] == "reinterpret_cast") tokens.erase(first, star + 1);
}

// `extern __shared__ T name[];` becomes a reference to the block's memory.
void bindDynamicShared(Tokens& tokens, std::size_t at) {
  const std::size_t bracket = tokens.find(at, "["), end = tokens.find(at, ";");
  if (bracket > end || (tokens[at - 1] != "__shared__" && tokens.find(at, "__shared__") > bracket)) return;
  tokens[at] = "static";
  tokens[bracket - 1] = "(&" + tokens[bracket - 1] + ")";
  tokens[end] = " = adgen::layer::DynamicShared();";
}

void respellForCpu(Tokens& tokens, std::size_t at) {
  const std::string word = tokens[at];
  if (word == "<<<") rewriteLaunch(tokens, at);
  if (word == "cudaLaunchKernel") uncastKernel(tokens, at + 2);
  if (word == "extern") bindDynamicShared(tokens, at);
  if (word == "#" && tokens[at + 1] == "pragma" && tokens[at + 2] == "unroll") tokens.eraseLine(at);
  if (word == "__noinline__" && tokens[at - 1] != "(") tokens[at] = "";  // no macro, as GCC's headers use the word
}

// CUDA's names that HIP doesn't simply have under its own prefix.
const std::map<std::string, std::string>& irregularHipNames() {
  static const std::map<std::string, std::string> kNames = {
      {"cudaDevAttrMaxSharedMemoryPerBlockOptin", "hipDeviceAttributeMaxSharedMemoryPerBlock"},
      {"cudaDevAttrMultiProcessorCount", "hipDeviceAttributeMultiprocessorCount"},
      {"cudaDeviceAttr", "hipDeviceAttribute_t"},
      {"cudaDeviceGetAttribute", "adgen::layer::get_device_attribute"},
      {"cudaDeviceProp", "adgen::layer::DeviceProperties"},
      {"cudaError", "hipError_t"},
      {"cudaFreeHost", "hipHostFree"},
      {"cudaHostAlloc", "hipHostMalloc"},
      {"cudaHostAllocDefault", "hipHostMallocDefault"},
      {"cudaLaunchKernel", "adgen::layer::launch_kernel"},
      {"cudaMallocHost", "hipHostMalloc"},
      {"cudaMemoryType", "adgen::layer::MemoryType"},
      {"cudaMemoryTypeDevice", "adgen::layer::kDeviceMemory"},
      {"cudaMemoryTypeUnregistered", "adgen::layer::kUnregisteredMemory"},
      {"cudaPointerAttributes", "adgen::layer::PointerAttributes"},
      {"cudaPointerGetAttributes", "adgen::layer::get_pointer_attributes"},
      {"CUevent_st", "ihipEvent_t"},
      {"CUstream_st", "ihipStream_t"},
  };
  return kNames;
}

bool hasPrefix(llvm::StringRef word, llvm::StringRef prefix) {
  return word.consume_front(prefix) && !word.empty() && llvm::isUpper(word.front());
}

std::string hipNameOf(const std::string& word) {
  if (const auto found = irregularHipNames().find(word); found != irregularHipNames().end()) return found->second;
  if (hasPrefix(word, "cudaDevAttr")) return "hipDeviceAttribute" + word.substr(11);
  return hasPrefix(word, "cuda") ? "hip" + word.substr(4) : word;
}

std::string cudaNameOf(const std::string& word) {
  for (const auto& [cuda, hip] : irregularHipNames())
    if (hip == word && cuda != "cudaHostAlloc") return cuda;
  if (hasPrefix(word, "hipDeviceAttribute")) return "cudaDevAttr" + word.substr(18);
  return word == "hipPointerAttribute_t" ? "cudaPointerAttributes"
         : word == "hipDeviceProp_t"     ? "cudaDeviceProp"
         : hasPrefix(word, "hip")        ? "cuda" + word.substr(3)
                                         : word;
}

}  // namespace

std::string inDialect(const std::string& cuda, Platform platform) {
  if (platform == Platform::Cuda) return cuda;
  Tokens tokens(cuda);
  for (std::size_t at = 0; at < tokens.size(); ++at)
    if (platform == Platform::Cpu)
      respellForCpu(tokens, at);
    else
      tokens[at] = hipNameOf(tokens[at]);
  return tokens.joined();
}

std::string withWordRenamed(const std::string& code, const std::string& word, const std::string& replacement) {
  Tokens tokens(code);
  for (std::size_t at = 0; (at = tokens.find(at, word)) < tokens.size();) tokens[at] = replacement;
  return tokens.joined();
}

bool holdsAssembly(const std::string& cuda) {
  Tokens tokens(cuda);
  return llvm::any_of(std::array{"asm", "__asm", "__asm__"},
                      [&](const char* word) { return tokens.find(0, word) < tokens.size(); });
}

std::string cudaNamesFor(const std::string& hip) {
  Tokens tokens(hip);
  std::set<std::string> lines;
  for (std::size_t at = 0; at < tokens.size(); ++at)
    if (const std::string name = cudaNameOf(tokens[at]); name != tokens[at])
      lines.insert("#define " + tokens[at] + " " + name + "\n");
  return llvm::join(lines, "");
}

}  // namespace adgen
