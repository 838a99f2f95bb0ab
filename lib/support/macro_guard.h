// What must be true of the preprocessor when generated code is compiled, for it to be the adjoint of the source.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace adgen {

struct MacroExpectation {
  enum class Kind : std::uint8_t {
    Undefined,
    Defined,
    Value,
    Default,  // that value, or undefined: the source then defines it so
  };
  std::string name;
  Kind kind = Kind::Undefined;
  std::string parameters;  // "(a, b)" for a macro that takes arguments
  std::string value;
  // Testing it after the source is as good, and also sees what a header that adgen couldn't find does to it.
  bool holdsAfterSource = false;

  bool allowsUndefined() const { return kind == Kind::Undefined || kind == Kind::Default; }
};

// What a __has_include found.
struct HeaderExpectation {
  std::string name;
  bool isAngled = false;
  bool exists = false;
  bool isSoughtBesideSource = false;

  auto operator<=>(const HeaderExpectation&) const = default;
};

struct MacroGuard {
  std::vector<MacroExpectation> macros;
  std::set<std::string> architectureTests;           // each true, such as "__CUDA_ARCH__ < 800"
  int architecture = 0;                              // the value of __CUDA_ARCH__
  std::set<std::string> versionTests;                // each true, such as "CUDART_VERSION >= 11000"
  std::map<std::string, std::string> compilerTests;  // each false, such as "defined(__NVCC__)", with its file
  std::set<std::string> queries;  // such as __has_feature, which those tests ask through macros of their own
  std::set<HeaderExpectation> headers;
};

// A macro that answers as the query does, or 0 under a compiler that lacks it.
inline std::string macroAsking(const std::string& query) {
  return "ADGEN" + llvm::StringRef(query).drop_front().upper();
}

// Defining it switches the architecture tests off.
inline constexpr const char* kAnyArchitecture = "ADGEN_ANY_ARCH";
// And this one the tests of versions and headers.
inline constexpr const char* kAnyInstallation = "ADGEN_ANY_INSTALLATION";
// And this one the tests of which compiler it is.
inline constexpr const char* kAnyCompiler = "ADGEN_ANY_COMPILER";

}  // namespace adgen
