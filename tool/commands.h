// The subcommands. Each adds itself to the command line, and leaves its exit status in `status` when it runs.
#pragma once

#include <CLI/CLI.hpp>

#include "pipeline/generate.h"

namespace adgen {

// The source file, compiler options, -p, --rules, --reverse and --check, which the commands that read a source share.
void addInputOptions(CLI::App& command, Request& request);
// Once they are parsed, adds the words after "--" and what -p finds.
void completeRequest(const CLI::App& command, const std::vector<std::string>& clangFlags, Request& request);
// generate(), which also prints the warning.
Generated generateAndWarn(const Request& request);

// `clangFlags` are the words after "--".
void addGenerateCommand(CLI::App& app, const std::vector<std::string>& clangFlags, int& status);
void addCheckCommand(CLI::App& app, const std::vector<std::string>& clangFlags, int& status);
void addExplainCommand(CLI::App& app, const std::vector<std::string>& clangFlags, int& status);
void addRulesCommand(CLI::App& app, int& status);

}  // namespace adgen
