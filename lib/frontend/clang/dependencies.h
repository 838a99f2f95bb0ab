// Works out what the annotated functions depend on, and what follows from that.
#pragma once

#include "frontend/clang/annotations.h"
#include "frontend/clang/parsed_file.h"
#include "rules/rules.h"

namespace adgen {

class Dependencies {
 public:
  // Refuses an error that any of the functions depends on.
  Dependencies(const ParsedFile& file, const Annotations& annotations, const RuleSet& rules);

  MacroGuard guard() const;
  // Nothing if it must hold host functions that Clang skipped. Their names are then added to `hostBodies`.
  std::optional<std::string> excerpt(const SourceRequest& request, std::set<std::string>& hostBodies) const;

 private:
  void refuseUncertainMacros(const CompilerOptions& options) const;

  const ParsedFile& file_;
  const Annotations& annotations_;
  Reach reach_;
};

}  // namespace adgen
