#include "frontend/clang/include_graph.h"

#include <llvm/Support/Path.h>

#include "frontend/clang/source_map.h"

namespace adgen {
namespace {

std::string realPath(const llvm::Twine& path) {
  llvm::SmallString<256> real;
  return llvm::sys::fs::real_path(path, real) ? "" : real.str().str();
}

bool isClangsCuda(clang::FileEntryRef file) {
  return llvm::sys::path::filename(file.getName()).starts_with("__clang_cuda");
}

}  // namespace

IncludeGraph::IncludeGraph(const clang::SourceManager& sources, const SourceText& text, const SourceRequest& request,
                           llvm::vfs::FileSystem& builtIn)
    : sources_(sources),
      text_(text),
      request_(request),
      builtIn_(builtIn),
      toolkitHeaders_(realPath(cudaToolkit(request.compiler) + "/include") + "/") {}

const clang::FileEntry* IncludeGraph::entryOf(clang::SourceLocation location) const {
  return location.isValid() ? sources_.getFileEntryForID(fileOf(location)) : nullptr;
}

bool IncludeGraph::isInToolkit(clang::FileEntryRef file) const {
  return realPath(file.getName()).starts_with(toolkitHeaders_);
}

// Other libraries among the system headers keep to a folder, as <glm/vec3.hpp> does, or need an option to be found.
bool IncludeGraph::isInLibrary(llvm::StringRef name, clang::FileEntryRef file, llvm::StringRef searchPath,
                               clang::OptionalFileEntryRef includer) const {
  const auto namesFolder = [&](llvm::StringRef flag) { return flag.rtrim('/').ends_with(searchPath.rtrim('/')); };
  return (!name.contains('/') || name.starts_with("sys/") || name.starts_with("bits/")) &&
         !(includer && includer->getDir() == file.getDir()) && llvm::none_of(request_.compiler.clangFlags, namesFolder);
}

bool IncludeGraph::findsStandard(llvm::StringRef name, clang::FileEntryRef file, llvm::StringRef searchPath,
                                 clang::OptionalFileEntryRef includer, bool isSystem) const {
  return standard_.contains(&file.getFileEntry()) || builtIn_.exists(file.getName()) || isInToolkit(file) ||
         (isSystem && isInLibrary(name, file, searchPath, includer));
}

void IncludeGraph::InclusionDirective(clang::SourceLocation hash, const clang::Token&, llvm::StringRef name,
                                      bool isAngled, clang::CharSourceRange nameRange, clang::OptionalFileEntryRef file,
                                      llvm::StringRef searchPath, llvm::StringRef, const clang::Module*, bool,
                                      clang::SrcMgr::CharacteristicKind kind) {
  const clang::OptionalFileEntryRef includer = sources_.getFileEntryRefForID(fileOf(hash));
  if (!file) {
    if (llvm::sys::path::filename(name) != request_.ownHeader && !(flags_ && entryOf(hash) == flags_))
      missing_.push_back({name.str(), nameRange.getBegin(), !isAngled});
    return;
  }
  const clang::FileEntry* entry = &file->getFileEntry();
  lastHash_ = hash;
  included_[entryOf(hash)].insert(entry);
  if (file->getName() == kFlagsPath) {
    flags_ = entry;
    return;
  }
  const bool fromStandard = includer && isStandard(hash);
  const bool isSystem = kind != clang::SrcMgr::C_User;
  if ((isSystem && fromStandard) || findsStandard(name, *file, searchPath, includer, isSystem)) {
    standard_.emplace(entry, *file);
    if (!isStandard(hash)) namedHeaders_.push_back({name.str(), *file});
    if (name == "cuda_runtime.h") runtime_ = entry;
    if (name == "cmath" || name == "math.h") math_.insert(entry);
  }
}

void IncludeGraph::LexedFileChanged(clang::FileID file, LexedFileChangeReason reason, clang::SrcMgr::CharacteristicKind,
                                    clang::FileID, clang::SourceLocation) {
  const clang::FileEntry* entry = sources_.getFileEntryForID(file);
  if (reason != LexedFileChangeReason::EnterFile || !entry || standard_.contains(entry)) return;
  copyable_.insert(file);
  if (file != sources_.getMainFileID()) entries_.push_back({text_.directiveAt(lastHash_), file});
}

std::vector<IncludeGraph::Entry> IncludeGraph::enteredFrom(const Span& span) const {
  std::vector<Entry> found;
  llvm::copy_if(entries_, std::back_inserter(found),
                [&](const Entry& entry) { return span.contains(entry.directive); });
  return found;
}

std::vector<std::string> IncludeGraph::headerPaths() const {
  std::set<std::string> paths;
  for (const Entry& entry : entries_)
    if (const clang::OptionalFileEntryRef file = sources_.getFileEntryRefForID(entry.file);
        file && !builtIn_.exists(file->getName()))
      paths.insert(file->getName().str());
  return {paths.begin(), paths.end()};
}

FileSet IncludeGraph::closureOf(const clang::FileEntry* file) const {
  FileSet closure;
  for (std::vector pending = {file}; !pending.empty();) {
    const clang::FileEntry* next = pending.back();
    pending.pop_back();
    if (!next || !closure.insert(next).second) continue;
    if (const auto found = included_.find(next); found != included_.end()) llvm::append_range(pending, found->second);
  }
  return closure;
}

FileSet IncludeGraph::includedByFlags() const { return closureOf(flags_); }

std::vector<std::string> IncludeGraph::headersFor(const FileSet& needed) const {
  std::vector<FileSet> closures;
  for (const NamedHeader& header : namedHeaders_) closures.push_back(closureOf(&header.file.getFileEntry()));
  // A header of the toolkit may want one that this machine has and another lacks, so the library's are preferred.
  std::vector<std::pair<bool, std::size_t>> costs;
  for (const auto& [header, closure] : llvm::zip(namedHeaders_, closures))
    costs.emplace_back(isInToolkit(header.file), closure.size());

  // nvcc includes these by itself.
  FileSet given;
  for (const clang::FileEntry* header : math_) given.merge(closureOf(header));
  for (const clang::FileEntry* entry : closureOf(runtime_))
    if (standard_.contains(entry) && isInToolkit(standard_.at(entry))) given.insert(entry);
  std::set<std::size_t> chosen;
  for (const clang::FileEntry* entry : needed) {
    const auto file = standard_.find(entry);
    if (file == standard_.end() || isClangsCuda(file->second) || given.contains(entry)) continue;
    std::optional<std::size_t> best;
    for (const auto [number, header] : llvm::enumerate(namedHeaders_)) {
      if (closures[number].contains(entry) && (!best || costs[number] < costs[*best])) best = number;
      // Stand-ins divide their contents otherwise than the real headers do.
      if (builtIn_.exists(file->second.getName()) && builtIn_.exists(header.file.getName())) chosen.insert(number);
    }
    if (best) chosen.insert(*best);
  }
  std::vector<std::string> names;
  for (const std::size_t number : chosen)
    if (!llvm::is_contained(names, namedHeaders_[number].name)) names.push_back(namedHeaders_[number].name);
  return names;
}

}  // namespace adgen
