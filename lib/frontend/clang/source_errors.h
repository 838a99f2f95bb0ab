// The errors that Clang found in the source. Only those in code that a kernel reaches are reported.
#pragma once

#include "frontend/clang/source_map.h"

namespace adgen {

class SourceErrors {
 public:
  struct Error {
    clang::SourceLocation location;
    std::string message;
    const clang::FunctionDecl* instance = nullptr;  // of a template, if the error is this instance's alone
  };

  SourceErrors(const clang::SourceManager& sources, SourceMap& map) : sources_(sources), map_(map) {}

  void add(Error error);
  // Not an error, but the likely cause of any that matters.
  void addMissingHeader(clang::SourceLocation location, const std::string& name);
  const std::vector<Error>& all() const { return errors_; }
  bool hasErrorsIn(const clang::FunctionDecl& function) const;
  void refuseErrorsIn(const clang::FunctionDecl& function);
  // Those in the text that adgen adds to the user's: a clause is wrong, or the file leaves a bracket open.
  void refuseErrorsInAdditions(unsigned sourceBytes);
  [[noreturn]] void refuseAll(const std::vector<Error>& errors);

 private:
  bool contains(const clang::FunctionDecl& function, const Error& error) const;

  const clang::SourceManager& sources_;
  SourceMap& map_;
  std::vector<Error> errors_, missingHeaders_;
};

}  // namespace adgen
