#include "support/diagnostic.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/raw_ostream.h>

namespace adgen {
namespace {

llvm::StringRef lineOf(const SourceFile& file, unsigned line) {
  llvm::StringRef rest = file.text;
  for (unsigned skipped = 1; skipped < line; ++skipped) rest = rest.split('\n').second;
  return rest.split('\n').first.rtrim('\r');
}

std::string renderAll(const std::vector<Diagnostic>& diagnostics) {
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics) text += render(diagnostic);
  return text;
}

}  // namespace

std::string citation(const Location& location) {
  if (!location.file) return "";
  return llvm::sys::path::filename(location.file->path).str() + ":" + std::to_string(location.line);
}

std::string render(const Diagnostic& diagnostic) {
  std::string text;
  llvm::raw_string_ostream out(text);
  const Location& at = diagnostic.location;
  if (at.file) {
    const llvm::SourceMgr unused;
    llvm::SMDiagnostic(unused, {}, at.file->path, static_cast<int>(at.line), static_cast<int>(at.column) - 1,
                       llvm::SourceMgr::DK_Error, diagnostic.message, lineOf(*at.file, at.line), {})
        .print(nullptr, out, /*ShowColors=*/false);
  } else {
    out << "adgen: error: " << diagnostic.message << "\n";
  }
  if (!diagnostic.remedy.empty()) out << "note: " << diagnostic.remedy << "\n";
  return text;
}

Refusal::Refusal(const std::vector<Diagnostic>& diagnostics)
    : std::runtime_error(renderAll(diagnostics)), first_(std::make_shared<const Diagnostic>(diagnostics.at(0))) {}

void refuse(Location location, std::string message, std::string remedy) {
  throw Refusal(Diagnostic{std::move(location), std::move(message), std::move(remedy)});
}

std::string quote(const std::string& name) { return "'" + name + "'"; }

}  // namespace adgen
