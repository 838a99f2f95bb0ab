// adgen rules: lists the rules in force.
#include "rules/rules.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/raw_ostream.h>

#include <memory>

#include "commands.h"

namespace adgen {
namespace {

void printRule(const Rule& rule, llvm::raw_ostream& out) {
  out << llvm::join(rule.names, ", ") << " (" << (rule.arguments.empty() ? "..." : llvm::join(rule.arguments, ", "))
      << ")\n";
  if (rule.inactive) {
    out << "    inactive\n";
  } else {
    for (const auto& [argument, partial] : llvm::zip_equal(rule.arguments, rule.partialTexts))
      out << "    d/d" << argument << (partial.empty() ? ": none" : " = " + partial) << "\n";
  }
  if (!rule.note.empty()) out << "    " << rule.note << "\n";
}

void printRules(const RuleSet& rules, llvm::raw_ostream& out) {
  const SourceFile* current = nullptr;
  for (const Rule& rule : rules.all()) {
    if (rule.location.file.get() != current) {
      if (current != nullptr) out << "\n";
      current = rule.location.file.get();
      out << "# " << current->path << (rule.builtIn ? " (built in)" : "") << "\n";
    }
    printRule(rule, out);
  }
}

}  // namespace

void addRulesCommand(CLI::App& app, int& status) {
  const auto paths = std::make_shared<std::vector<std::string>>();
  CLI::App* command = app.add_subcommand("rules", "List the derivative rules in force");
  command->add_option("--rules", *paths, "A rule file; it displaces built-in rules and earlier files")
      ->type_name("FILE")
      ->allow_extra_args(false);
  command->callback([paths, &status] {
    printRules(RuleSet::load(*paths), llvm::outs());
    status = 0;
  });
}

}  // namespace adgen
