#include "rules/rules.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MemoryBuffer.h>

#include "rules/rule_file.h"
#include "support/resources.h"

namespace adgen {
namespace {

SourceFile readRuleFile(const std::string& path) {
  const auto buffer = llvm::MemoryBuffer::getFile(path);
  if (!buffer)
    throw UsageError("can't read the rule file " + quote(path) + ": " + buffer.getError().message() +
                     "; check the path");
  return {path, (*buffer)->getBuffer().str()};
}

bool acceptsArity(const Rule& rule, std::size_t arity) {
  return rule.arguments.empty() || rule.arguments.size() == arity;
}

void addDisplacing(std::vector<Rule>& rules, Rule later) {
  for (Rule& earlier : rules)
    if (acceptsArity(later, earlier.arguments.size()))
      std::erase_if(earlier.names, [&](const std::string& name) { return llvm::is_contained(later.names, name); });
  std::erase_if(rules, [](const Rule& rule) { return rule.names.empty(); });
  rules.push_back(std::move(later));
}

}  // namespace

RuleSet RuleSet::load(const std::vector<std::string>& paths) {
  RuleSet set;
  for (const Resource& file : resourcesIn("rules/"))
    llvm::append_range(set.rules_, parseRuleFile({std::string(file.path), std::string(file.text)}));
  for (Rule& rule : set.rules_) rule.builtIn = true;
  for (const std::string& path : paths)
    for (Rule& rule : parseRuleFile(readRuleFile(path))) addDisplacing(set.rules_, std::move(rule));
  return set;
}

const Rule* RuleSet::find(const std::string& name, std::size_t arity) const {
  // Latest first: a rule for any arity stays in force behind a later one for a single arity.
  for (const Rule& rule : llvm::reverse(rules_))
    if (acceptsArity(rule, arity) && llvm::is_contained(rule.names, name)) return &rule;
  return nullptr;
}

}  // namespace adgen
