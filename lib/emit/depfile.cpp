#include "emit/depfile.h"

#include <llvm/ADT/STLExtras.h>

#include "support/diagnostic.h"

namespace adgen {
namespace {

std::string escaped(const std::string& path) {
  // Make and Ninja have no common way to write these.
  if (const std::size_t at = path.find_first_of("\n\r\t\\;|=%"); at != std::string::npos)
    throw UsageError("a depfile can't name " + quote(path) + ", since Make would misread the " +
                     quote(path.substr(at, 1)) + " in it; rename it");
  std::string text;
  for (const char character : path) {
    if (character == '$') text += '$';
    if (character == ' ' || character == '#' || character == ':') text += '\\';
    text += character;
  }
  return text;
}

}  // namespace

std::string depfileFor(const std::string& output, const std::vector<std::string>& inputs) {
  std::string text = escaped(output) + ":";
  for (const std::string& input : inputs) text += " \\\n  " + escaped(input);
  text += "\n";
  // With an empty rule, a header that has been deleted doesn't stop Make.
  for (const std::string& input : llvm::drop_begin(inputs)) text += "\n" + escaped(input) + ":\n";
  return text;
}

}  // namespace adgen
