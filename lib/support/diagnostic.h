// Located errors. The library throws them; only tool/ prints them.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace adgen {

struct SourceFile {
  std::string path;  // as the user or an #include spelled it
  std::string text;
};

struct Location {
  std::shared_ptr<const SourceFile> file;  // null: nowhere in particular
  unsigned line = 0;                       // from 1
  unsigned column = 0;                     // from 1, in bytes
};

// "scale.cu:7", without the folder, as generated comments cite a line.
std::string citation(const Location& location);

struct Diagnostic {
  Location location;
  std::string message;  // the cause
  std::string remedy;   // what to do about it
};

// "file:line:col: error: message", the source line, a caret and the remedy.
std::string render(const Diagnostic& diagnostic);

// The input can't be differentiated: exit status 1.
class Refusal : public std::runtime_error {
 public:
  explicit Refusal(const Diagnostic& diagnostic) : Refusal(std::vector{diagnostic}) {}
  explicit Refusal(const std::vector<Diagnostic>& diagnostics);

  const Diagnostic& first() const { return *first_; }

 private:
  std::shared_ptr<const Diagnostic> first_;  // shared, so that copying an exception can't throw
};

// Wrong usage or a missing file: exit status 2.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

[[noreturn]] void refuse(Location location, std::string message, std::string remedy);

// 'name', as messages quote the user's words.
std::string quote(const std::string& name);

}  // namespace adgen
