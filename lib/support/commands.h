// Runs compilers, and what they build, in a folder of their own.
#pragma once

#include <string>
#include <vector>

namespace adgen {

class TemporaryFolder {
 public:
  TemporaryFolder();  // throws UsageError
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

struct Finished {
  int status = 0;
  std::string output;
};

// With 0 `seconds`, it may take any time.
Finished runCommand(const std::vector<std::string>& command, const std::string& logPath, unsigned seconds);

// Empty if there is no such file.
std::string readFile(const std::string& path);

}  // namespace adgen
