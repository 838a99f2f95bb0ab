// Which file includes which, and which files come with every installation of CUDA.
#pragma once

#include <clang/Lex/PPCallbacks.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <map>
#include <set>

#include "frontend/clang/source_text.h"
#include "frontend/import.h"

namespace adgen {

using FileSet = std::set<const clang::FileEntry*>;

// A *standard* file is the toolkit's, the compiler's or the C or C++ library's, so an excerpt includes it. Any other,
// though it be a system header, is copied from.
class IncludeGraph : public clang::PPCallbacks {
 public:
  struct MissingHeader {
    std::string name;
    clang::SourceLocation location;
    bool isQuoted = false;
  };
  struct Entry {
    Span directive;
    clang::FileID file;
  };

  // `builtIn` holds adgen's own headers.
  IncludeGraph(const clang::SourceManager& sources, const SourceText& text, const SourceRequest& request,
               llvm::vfs::FileSystem& builtIn);

  bool isStandard(clang::FileID file) const { return !copyable_.contains(file); }
  bool isStandard(clang::SourceLocation location) const { return location.isInvalid() || isStandard(fileOf(location)); }
  // Whether an #include of `name` that finds `file` along `searchPath` would bring in a standard file.
  bool findsStandard(llvm::StringRef name, clang::FileEntryRef file, llvm::StringRef searchPath,
                     clang::OptionalFileEntryRef includer, bool isSystem) const;
  const clang::FileEntry* entryOf(clang::SourceLocation location) const;
  const std::vector<MissingHeader>& missing() const { return missing_; }
  // The files, standard ones aside, that were entered from there.
  std::vector<Entry> enteredFrom(const Span& span) const;
  // The paths of all such files, each once.
  std::vector<std::string> headerPaths() const;
  // What the #include lines of the flags file bring in, directly or not.
  FileSet includedByFlags() const;
  // Few of the standard headers that the user's files name, which together bring in `needed`.
  std::vector<std::string> headersFor(const FileSet& needed) const;

  // A missing header is no error until something that the kernel needs is missing too.
  bool FileNotFound(llvm::StringRef) override { return true; }
  void InclusionDirective(clang::SourceLocation hash, const clang::Token&, llvm::StringRef name, bool isAngled,
                          clang::CharSourceRange nameRange, clang::OptionalFileEntryRef file,
                          llvm::StringRef searchPath, llvm::StringRef, const clang::Module*, bool,
                          clang::SrcMgr::CharacteristicKind kind) override;
  void LexedFileChanged(clang::FileID file, LexedFileChangeReason reason, clang::SrcMgr::CharacteristicKind,
                        clang::FileID, clang::SourceLocation) override;

 private:
  struct NamedHeader {
    std::string name;
    clang::FileEntryRef file;
  };

  clang::FileID fileOf(clang::SourceLocation location) const { return text_.at(location).file; }
  bool isInToolkit(clang::FileEntryRef file) const;
  bool isInLibrary(llvm::StringRef name, clang::FileEntryRef file, llvm::StringRef searchPath,
                   clang::OptionalFileEntryRef includer) const;
  FileSet closureOf(const clang::FileEntry* file) const;

  const clang::SourceManager& sources_;
  const SourceText& text_;
  const SourceRequest& request_;
  llvm::vfs::FileSystem& builtIn_;
  std::string toolkitHeaders_;
  std::map<const clang::FileEntry*, FileSet> included_;
  std::map<const clang::FileEntry*, clang::FileEntryRef> standard_;
  std::set<clang::FileID> copyable_;
  std::vector<Entry> entries_;
  std::vector<NamedHeader> namedHeaders_;
  std::vector<MissingHeader> missing_;
  const clang::FileEntry *flags_ = nullptr, *runtime_ = nullptr;
  FileSet math_;
  clang::SourceLocation lastHash_;
};

}  // namespace adgen
