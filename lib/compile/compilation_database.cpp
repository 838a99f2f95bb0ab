#include "compile/compilation_database.h"

#include <clang/Tooling/JSONCompilationDatabase.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/StringSaver.h>

#include <filesystem>

namespace adgen {
namespace {

constexpr const char* kWithoutDatabase = "; configure the build again, or give -I and -D in place of -p";
namespace fs = std::filesystem;
using Words = std::vector<std::string>;

enum class Meaning : std::uint8_t {
  Include,
  SystemInclude,
  QuoteInclude,
  PreInclude,
  Define,
  Undefine,
  Standard,
  Architecture,
  OptionsFile,
  HostOptions,
  Other,  // its value must not be taken for an option
};

constexpr std::pair<llvm::StringRef, Meaning> kOptions[] = {
    {"-I", Meaning::Include},
    {"--include-path", Meaning::Include},
    {"-isystem", Meaning::SystemInclude},
    {"--system-include", Meaning::SystemInclude},
    {"-iquote", Meaning::QuoteInclude},
    {"-include", Meaning::PreInclude},
    {"--pre-include", Meaning::PreInclude},
    {"-D", Meaning::Define},
    {"--define-macro", Meaning::Define},
    {"-U", Meaning::Undefine},
    {"--undefine-macro", Meaning::Undefine},
    {"-std", Meaning::Standard},
    {"--std", Meaning::Standard},
    {"-arch", Meaning::Architecture},
    {"--gpu-architecture", Meaning::Architecture},
    {"-gencode", Meaning::Architecture},
    {"--generate-code", Meaning::Architecture},
    {"--cuda-gpu-arch", Meaning::Architecture},
    {"--offload-arch", Meaning::Architecture},
    {"-optf", Meaning::OptionsFile},
    {"--options-file", Meaning::OptionsFile},
    {"@", Meaning::OptionsFile},
    {"-Xcompiler", Meaning::HostOptions},  // the host compiler preprocesses device code too
    {"--compiler-options", Meaning::HostOptions},
    {"-Xptxas", Meaning::Other},
    {"-Xlinker", Meaning::Other},
    {"-Xcudafe", Meaning::Other},
    {"-Xclang", Meaning::Other},
};

constexpr int kDeepestOptionsFile = 16;

Words shellWords(llvm::StringRef text) {
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  llvm::SmallVector<const char*> words;
  text.consume_front("\xEF\xBB\xBF");
  llvm::cl::TokenizeGNUCommandLine(text, saver, words);
  return {words.begin(), words.end()};
}

// nvcc takes a list wherever it takes a value, unless the comma is escaped or quoted.
Words listItems(llvm::StringRef value) {
  Words items(1);
  bool isQuoted = false;
  for (; !value.empty(); value = value.drop_front()) {
    if (value.front() == '"') isQuoted = !isQuoted;
    const bool isEscaped = value.starts_with("\\,");
    if (isEscaped) value = value.drop_front();
    if (value.front() == ',' && !isQuoted && !isEscaped)
      items.emplace_back();
    else
      items.back() += value.front();
  }
  return items;
}

class CommandReader {
 public:
  explicit CommandReader(const clang::tooling::CompileCommand& command)
      : folder_(command.Directory), isNvcc_(llvm::any_of(llvm::ArrayRef(command.CommandLine).take_front(2), isNvcc)) {
    read(command.CommandLine, 0);
  }

  CompilerOptions options;

 private:
  static bool isNvcc(const std::string& program) { return fs::path(program).stem() == "nvcc"; }

  void read(const Words& words, int depth) {
    for (std::size_t next = 0; next < words.size(); ++next) {
      for (const auto& [name, meaning] : kOptions) {
        llvm::StringRef value = words[next];
        if (!value.consume_front(name)) continue;
        const bool mayAdjoin = name.size() <= 2 || name == "-isystem" || name == "-iquote";
        if (value.empty() && next + 1 < words.size())
          value = words[++next];
        else if (!value.consume_front("=") && !mayAdjoin)
          continue;
        for (const std::string& item : isNvcc_ ? listItems(value) : Words{value.str()}) apply(meaning, item, depth);
        break;
      }
    }
  }

  void apply(Meaning meaning, const std::string& value, int depth) {
    const std::string path = (folder_ / value).string();
    switch (meaning) {
      case Meaning::Include: return options.includeFolders.push_back(path);
      case Meaning::SystemInclude: return options.clangFlags.push_back("-isystem" + path);
      case Meaning::QuoteInclude: return options.clangFlags.push_back("-iquote" + path);
      case Meaning::PreInclude: return options.clangFlags.push_back("--include=" + (fs::exists(path) ? path : value));
      case Meaning::Define: return options.macroFlags.push_back("-D" + value);
      case Meaning::Undefine: return options.macroFlags.push_back("-U" + value);
      case Meaning::Standard: return setStandard(value);
      case Meaning::Architecture: return addArchitecture(value);
      case Meaning::OptionsFile: return readFile(path, depth + 1);
      case Meaning::HostOptions: return read(shellWords(value), depth);
      case Meaning::Other: return;
    }
  }

  // Generated code needs C++17, and nvcc knows no GNU dialects.
  void setStandard(llvm::StringRef name) {
    const llvm::StringRef year = name.split("++").second;
    options.standard = year.starts_with("2") ? "c++" + year.str() : "";
  }

  // Of several, the oldest is the one whose code runs everywhere.
  void addArchitecture(llvm::StringRef value) {
    static const llvm::Regex kName("^(arch=)?(sm|compute)_(([0-9]+)[a-z]?)$");
    llvm::SmallVector<llvm::StringRef> parts;
    int number = 0;
    if (!kName.match(value, &parts) || !llvm::to_integer(parts[4], number) || (oldest_ != 0 && oldest_ <= number))
      return;
    oldest_ = number;
    options.architecture = "sm_" + parts[3].str();
  }

  void readFile(const std::string& path, int depth) {
    const auto file = llvm::MemoryBuffer::getFile(path);
    if (!file || depth > kDeepestOptionsFile)
      throw UsageError("can't read " + quote(path) + ", which the build's command names: " +
                       (file ? "it names itself" : file.getError().message()) + kWithoutDatabase);
    read(shellWords((*file)->getBuffer()), depth);
  }

  fs::path folder_;
  bool isNvcc_;
  int oldest_ = 0;
};

clang::tooling::CompileCommand commandFor(const std::string& buildFolder, const std::vector<std::string>& files) {
  const std::string path =
      fs::is_regular_file(buildFolder) ? buildFolder : (fs::path(buildFolder) / "compile_commands.json").string();
  if (!fs::exists(path))
    throw UsageError("there is no " + quote(path) + "; CMake writes it if CMAKE_EXPORT_COMPILE_COMMANDS is on");
  std::string problem;
  const auto database =
      clang::tooling::JSONCompilationDatabase::loadFromFile(path, problem, clang::tooling::JSONCommandLineSyntax::Gnu);
  if (!database) throw UsageError("can't read " + quote(path) + ": " + problem + kWithoutDatabase);
  for (const std::string& file : files)
    if (const auto commands = database->getCompileCommands(fs::absolute(file).lexically_normal().string());
        !commands.empty())
      return commands.front();
  const fs::path outputName = fs::path(files.front()).filename().replace_extension(".grad.cu");
  Words outputs = database->getAllFiles();
  std::erase_if(outputs, [&](const std::string& file) { return fs::path(file).filename() != outputName; });
  if (outputs.size() == 1) return database->getCompileCommands(outputs.front()).front();
  throw UsageError(quote(path) + " has no entry for " + quote(files.front()) +
                   "; name the file that the build compiles, or give -I and -D in place of -p");
}

}  // namespace

CompilerOptions withBuildOptions(CompilerOptions stated, const std::string& buildFolder,
                                 const std::vector<std::string>& files) {
  const CompilerOptions built = CommandReader(commandFor(buildFolder, files)).options;
  // The first folder wins, and the last flag.
  llvm::append_range(stated.includeFolders, built.includeFolders);
  stated.macroFlags.insert(stated.macroFlags.begin(), built.macroFlags.begin(), built.macroFlags.end());
  stated.clangFlags.insert(stated.clangFlags.begin(), built.clangFlags.begin(), built.clangFlags.end());
  if (stated.standard.empty()) stated.standard = built.standard;
  if (stated.architecture.empty()) stated.architecture = built.architecture;
  return stated;
}

}  // namespace adgen
