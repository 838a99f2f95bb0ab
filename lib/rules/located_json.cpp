#include "rules/located_json.h"

#include <llvm/ADT/StringRef.h>

#include <nlohmann/json.hpp>
#include <sstream>
#include <tuple>
#include <utility>

namespace adgen {
namespace {

using Json = nlohmann::json;

constexpr std::size_t kDeepestJson = 16;

JsonValue::Kind kindOfScalar(const Json& scalar) {
  if (scalar.is_null()) return JsonValue::Kind::Null;
  if (scalar.is_boolean()) return JsonValue::Kind::Boolean;
  return scalar.is_string() ? JsonValue::Kind::String : JsonValue::Kind::Number;
}

// The parser's complaint without its own prefix, and without its echo of the input, which may be binary.
std::string causeOf(const Json::exception& error) {
  llvm::StringRef cause = llvm::StringRef(error.what()).split("] ").second;
  if (cause.starts_with("parse error")) cause = cause.split(" - ").second;
  return cause.split("; last read").first.str();
}

// Follows the parser's events, and asks the stream how far it had read at each.
class JsonReader {
 public:
  explicit JsonReader(std::shared_ptr<const SourceFile> file) : file_(std::move(file)), stream_(file_->text) {}

  JsonValue read() {
    try {
      std::ignore = Json::parse(stream_, [this](int /*depth*/, Json::parse_event_t event, const Json& parsed) {
        follow(event, parsed);
        return true;
      });
    } catch (const Json::exception& error) {
      refuse(locationAt(file_, std::min(nextToken(), endOfLastLine())), "this is not valid JSON: " + causeOf(error),
             "correct the syntax here or just before; JSON has no comments and no trailing commas");
    }
    return std::move(open_.front().elements.front());
  }

 private:
  void follow(Json::parse_event_t event, const Json& parsed) {
    next_.offset = nextToken();
    consumed_ = static_cast<std::size_t>(stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
    switch (event) {
      case Json::parse_event_t::key:
        next_.key = parsed.get<std::string>();
        next_.keyOffset = next_.offset;
        break;
      case Json::parse_event_t::value:
        open(kindOfScalar(parsed));
        open_.back().text = parsed.is_string() ? parsed.get<std::string>() : parsed.dump();
        close();
        break;
      case Json::parse_event_t::object_start: open(JsonValue::Kind::Object); break;
      case Json::parse_event_t::array_start: open(JsonValue::Kind::Array); break;
      case Json::parse_event_t::object_end:
      case Json::parse_event_t::array_end: close(); break;
    }
  }

  void open(JsonValue::Kind kind) {
    if (open_.size() > kDeepestJson)
      refuse(locationAt(file_, next_.offset), "the JSON is nested too deeply", "remove the extra brackets");
    next_.kind = kind;
    open_.push_back(std::exchange(next_, {}));
  }

  void close() {
    JsonValue finished = std::move(open_.back());
    open_.pop_back();
    open_.back().elements.push_back(std::move(finished));
  }

  // Commas and colons raise no event.
  std::size_t nextToken() const { return file_->text.find_first_not_of(" \t\r\n,:", consumed_); }

  std::size_t endOfLastLine() const { return llvm::StringRef(file_->text).rtrim().size(); }

  std::shared_ptr<const SourceFile> file_;
  std::istringstream stream_;
  std::size_t consumed_ = 0;
  JsonValue next_;
  std::vector<JsonValue> open_{1};  // the document, then each value that has begun and not ended
};

}  // namespace

JsonValue parseJson(const std::shared_ptr<const SourceFile>& file) { return JsonReader(file).read(); }

Location locationAt(const std::shared_ptr<const SourceFile>& file, std::size_t offset) {
  const llvm::StringRef before = llvm::StringRef(file->text).take_front(offset);
  const std::size_t newline = before.rfind('\n');
  const std::size_t lineStart = newline == llvm::StringRef::npos ? 0 : newline + 1;
  return {file, static_cast<unsigned>(before.count('\n') + 1), static_cast<unsigned>(before.size() - lineStart + 1)};
}

}  // namespace adgen
