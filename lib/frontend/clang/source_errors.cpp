#include "frontend/clang/source_errors.h"

#include <clang/Basic/SourceManager.h>

namespace adgen {

constexpr std::size_t kMostErrorsShown = 10;

void SourceErrors::add(Error error) {
  if (error.location.isValid()) error.location = sources_.getExpansionLoc(error.location);
  errors_.push_back(std::move(error));
}

void SourceErrors::addMissingHeader(clang::SourceLocation location, const std::string& name) {
  missingHeaders_.push_back({location, quote(name) + " file not found, which is the likely cause"});
}

bool SourceErrors::contains(const clang::FunctionDecl& function, const Error& error) const {
  if (error.instance) return clang::declaresSameEntity(error.instance, &function);
  const clang::FunctionDecl* pattern = function.getTemplateInstantiationPattern();
  const clang::CharSourceRange range = sources_.getExpansionRange((pattern ? pattern : &function)->getSourceRange());
  return error.location.isValid() && range.isValid() && !map_.isBefore(error.location, range.getBegin()) &&
         !map_.isBefore(range.getEnd(), error.location);
}

bool SourceErrors::hasErrorsIn(const clang::FunctionDecl& function) const {
  return function.isInvalidDecl() || llvm::any_of(errors_, [&](const Error& e) { return contains(function, e); });
}

void SourceErrors::refuseErrorsIn(const clang::FunctionDecl& function) {
  if (!hasErrorsIn(function)) return;
  std::vector<Error> inside = errors_;
  std::erase_if(inside, [&](const Error& error) { return !contains(function, error); });
  refuseAll(inside.empty() ? errors_ : inside);
}

void SourceErrors::refuseErrorsInAdditions(unsigned sourceBytes) {
  std::vector<Error> added = errors_;
  std::erase_if(added, [&](const Error& error) {
    if (error.location.isInvalid()) return false;
    const auto [file, offset] = sources_.getDecomposedLoc(error.location);
    return file == sources_.getMainFileID() ? offset < sourceBytes : !map_.isAttributed(file);
  });
  if (!added.empty()) refuseAll(added);
}

void SourceErrors::refuseAll(const std::vector<Error>& errors) {
  std::vector<Diagnostic> diagnostics;
  for (const std::vector<Error>* list : {&errors, &std::as_const(missingHeaders_)})
    for (const Error& error : llvm::ArrayRef(*list).take_front(kMostErrorsShown))
      diagnostics.push_back({map_.locate(error.location), error.message, ""});
  diagnostics.back().remedy =
      "what the kernel uses must compile: correct it, or pass the -I and -D options that your build uses";
  throw Refusal(diagnostics);
}

}  // namespace adgen
