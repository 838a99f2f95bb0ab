// A report as text, and as JSON.
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/JSON.h>

#include "emit/declarations.h"
#include "explain/report.h"

namespace adgen::explain {
namespace {

using Row = std::vector<std::string>;

// Repeated rows, as of an unrolled loop, stand once.
std::string table(const std::string& title, const std::vector<Row>& rows) {
  if (rows.empty()) return "";
  std::vector<std::size_t> widths(rows.front().size());
  for (const Row& row : rows)
    for (const auto [width, cell] : llvm::zip_equal(widths, row)) width = std::max(width, cell.size());
  std::string text = "  " + title + "\n";
  std::set<Row> seen;
  for (const Row& row : rows) {
    if (!seen.insert(row).second) continue;
    std::string line = "  ";
    for (const auto [width, cell] : llvm::zip_equal(widths, row))
      line += "  " + cell + std::string(width - cell.size(), ' ');
    text += llvm::StringRef(line).rtrim().str() + "\n";
  }
  return text;
}

std::vector<std::string> sectionsOf(const PathReport& path) {
  std::vector<Row> methods, variables, tapes, accesses, pieces, advice;
  for (const std::string& method : path.methods) methods.push_back({method});
  for (const VariableReport& own : path.variables)
    variables.push_back({citation(own.location), own.name, own.isActive ? "active" : "inactive", own.value, own.why});
  for (const TapeReport& own : path.tapes)
    tapes.push_back({citation(own.loop), own.name, own.place, own.slots + " slots", own.why});
  for (const AccessReport& own : path.accesses)
    accesses.push_back({citation(own.location), own.element, own.operation, own.why});
  for (const PieceReport& own : path.pieces) pieces.push_back({own.name, own.why});
  for (const Advice& own : path.advice) advice.push_back({citation(own.location), own.text});
  const std::string workspace = "Workspace: " + path.workspace + " bytes";
  return {table("Methods", methods),
          table("Variables", variables),
          table("Tapes", tapes),
          table("Accesses", accesses),
          pieces.empty() ? "  " + workspace + "\n" : table(workspace, pieces),
          table("To make it cheaper", advice)};
}

void appendText(const Report& report, std::string& text) {
  text += (text.empty() ? "" : "\n") + describe(report.signature) +
          (report.signature.isInternal ? ", as the function above launches it" : ": " + report.signature.launcherName) +
          "\n";
  std::vector<std::string> earlier;
  for (const PathReport& path : report.paths) {
    if (!path.when.empty()) text += "\nThe " + path.name + " path, for " + path.when + "\n";
    const std::vector<std::string> sections = sectionsOf(path);
    for (const std::string& section : sections)
      text += llvm::count(section, '\n') > 2 && llvm::is_contained(earlier, section)
                  ? section.substr(0, section.find('\n')) + ": as above\n"
                  : section;
    earlier = sections;
  }
  for (const Report& launch : report.launches) appendText(launch, text);
}

class JsonWriter {
 public:
  explicit JsonWriter(llvm::raw_ostream& out) : json_(out, 2) {}

  void write(const std::vector<Report>& reports) {
    json_.object([&] {
      json_.attribute("version", 1);
      list("functions", reports);
    });
  }

 private:
  // A path or a quoted line may be in another encoding than JSON's.
  void text(const char* key, const std::string& value) { json_.attribute(key, llvm::json::fixUTF8(value)); }

  template <class Item>
  void list(const char* key, const std::vector<Item>& items) {
    json_.attributeArray(key, [&] {
      for (const Item& item : items) json_.object([&] { members(item); });
    });
  }

  void members(const Location& location) {
    text("file", location.file ? location.file->path : "");
    json_.attribute("line", location.line);
  }

  void members(const Report& report) {
    const Signature& signature = report.signature;
    text("name", signature.qualify(signature.kernelName));
    text("derivative", signature.qualify(signature.launcherName));
    text("mode", directiveOf(signature.mode));
    members(signature.kernelLocation);
    list("paths", report.paths);
    list("launches", report.launches);
  }

  void members(const PathReport& path) {
    text("name", path.name);
    text("when", path.when);
    json_.attributeArray("methods", [&] {
      for (const std::string& method : path.methods) json_.value(llvm::json::fixUTF8(method));
    });
    list("variables", path.variables);
    list("tapes", path.tapes);
    list("accesses", path.accesses);
    json_.attributeObject("workspace", [&] {
      text("bytes", path.workspace);
      list("pieces", path.pieces);
    });
    list("advice", path.advice);
  }

  void members(const VariableReport& variable) {
    text("name", variable.name);
    members(variable.location);
    json_.attribute("active", variable.isActive);
    text("why", variable.why);
    text("value", variable.value);
  }

  void members(const TapeReport& tape) {
    text("name", tape.name);
    members(tape.loop);
    text("place", tape.place);
    text("slots", tape.slots);
    text("why", tape.why);
  }

  void members(const AccessReport& access) {
    text("element", access.element);
    members(access.location);
    text("operation", access.operation);
    json_.attribute("atomic", access.isAtomic);
    text("why", access.why);
  }

  void members(const PieceReport& piece) {
    text("name", piece.name);
    text("bytes", piece.bytes);
    text("why", piece.why);
  }

  void members(const Advice& advice) {
    members(advice.location);
    text("text", advice.text);
  }

  llvm::json::OStream json_;
};

}  // namespace

std::string asText(const std::vector<Report>& reports) {
  std::string text;
  for (const Report& report : reports) appendText(report, text);
  return text;
}

std::string asJson(const std::vector<Report>& reports) {
  std::string text;
  llvm::raw_string_ostream out(text);
  JsonWriter(out).write(reports);
  return text + "\n";
}

}  // namespace adgen::explain
