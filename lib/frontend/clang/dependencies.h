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

  const MacroGuard& guard() const { return guard_; }
  std::vector<std::string> missingHeaders() const;
  // Refuses a macro that a missing header may define where the guard can't see it.
  void refuseUncertainMacros(const SourceRequest& request) const;
  // Nothing if it must hold host functions that Clang skipped. Their names are then added to `hostBodies`.
  std::optional<std::string> excerpt(const SourceRequest& request, std::set<std::string>& hostBodies) const;

 private:
  const ParsedFile& file_;
  const Annotations& annotations_;
  Reach reach_;
  MacroGuard guard_;
};

}  // namespace adgen
