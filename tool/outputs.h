// The files that a run generates: written all or none, or compared with those that are there.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace adgen {

struct Output {
  std::filesystem::path path;
  std::string text;
  std::string advice;  // for a path that can't be this file's
};

// The first is the last to appear, so a build that sees it new finds the others new too. Throws UsageError.
void writeOutputs(const std::vector<Output>& outputs, const std::string& sourcePath);

// Prints a diff for each that is stale or missing. True if there is none.
bool verifyOutputs(const std::vector<Output>& outputs);

}  // namespace adgen
