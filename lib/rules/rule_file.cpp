#include "rules/rule_file.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

#include "rules/formula_parser.h"
#include "rules/located_json.h"

namespace adgen {
namespace {

constexpr llvm::StringLiteral kByteOrderMark = "\xEF\xBB\xBF";
constexpr const char* kFileShape = R"(a rule file reads {"version": 1, "rules": [...]})";
constexpr const char* kRuleShape = R"(a rule reads {"names": ["square"], "args": ["x"], "partials": ["2 * x"]})";

const JsonValue* findMember(const JsonValue& object, llvm::StringRef key) {
  for (const JsonValue& member : object.elements)
    if (member.key == key) return &member;
  return nullptr;
}

std::string counted(std::size_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

bool shareAnArity(const Rule& a, const Rule& b) {
  return a.arguments.empty() || b.arguments.empty() || a.arguments.size() == b.arguments.size();
}

class RuleFileParser {
 public:
  explicit RuleFileParser(SourceFile source) : file_(std::make_shared<const SourceFile>(std::move(source))) {}

  std::vector<Rule> parse() {
    const JsonValue root = parseJson(file_);
    expectKind(root, JsonValue::Kind::Object, "an object", kFileShape);
    checkVersion(require(root, "version", kFileShape));
    checkKeys(root, {"version", "rules"});
    const JsonValue& entries = require(root, "rules", kFileShape);
    expectKind(entries, JsonValue::Kind::Array, "a list of rules", kFileShape);
    for (const JsonValue& entry : entries.elements) addRule(entry);
    return std::move(rules_);
  }

 private:
  void checkVersion(const JsonValue& version) const {
    expectKind(version, JsonValue::Kind::Number, "a version number", kFileShape);
    if (version.text != "1")
      fail(version.offset, "unknown rule file version " + version.text, R"(this adgen reads "version": 1)");
  }

  void addRule(const JsonValue& entry) {
    expectKind(entry, JsonValue::Kind::Object, "a rule", kRuleShape);
    checkKeys(entry, {"names", "args", "partials", "inactive", "note"});
    const JsonValue& names = require(entry, "names", kRuleShape);
    Rule& rule = rules_.emplace_back();
    rule.location = locationAt(file_, entry.offset);
    if (const JsonValue* note = findMember(entry, "note")) {
      expectKind(*note, JsonValue::Kind::String, "a string", "put the note in double quotes");
      rule.note = note->text;
    }
    if (const JsonValue* inactive = findMember(entry, "inactive")) {
      expectKind(*inactive, JsonValue::Kind::Boolean, "true or false",
                 R"(write "inactive": true, without quotes around true)");
      rule.inactive = inactive->text == "true";
    }
    if (rule.inactive) {
      readInactive(entry, rule);
    } else {
      readArguments(require(entry, "args", kRuleShape), rule);
      readPartials(require(entry, "partials", kRuleShape), rule);
    }
    for (const JsonValue& name : nonEmptyStrings(names)) addName(name, rule);
  }

  void readInactive(const JsonValue& entry, Rule& rule) const {
    if (const JsonValue* partials = findMember(entry, "partials"))
      fail(partials->keyOffset, "an inactive rule has no partials", R"(remove either "partials" or "inactive")");
    if (const JsonValue* arguments = findMember(entry, "args")) readArguments(*arguments, rule);
    rule.partials.resize(rule.arguments.size());
    rule.partialTexts.resize(rule.arguments.size());
  }

  void readArguments(const JsonValue& arguments, Rule& rule) const {
    for (const JsonValue& argument : nonEmptyStrings(arguments)) {
      const std::string& name = argument.text;
      if (!isIdentifier(name) || isReservedInFormulas(name))
        fail(argument.offset, quote(name) + " can't name an argument", "use a plain identifier, such as x");
      if (llvm::is_contained(rule.arguments, name))
        fail(argument.offset, "two arguments are named " + quote(name), "rename one of them");
      rule.arguments.push_back(name);
    }
  }

  void readPartials(const JsonValue& partials, Rule& rule) const {
    expectKind(partials, JsonValue::Kind::Array, "a list of partials", kRuleShape);
    if (partials.elements.size() != rule.arguments.size())
      fail(partials.offset,
           "the rule has " + counted(rule.arguments.size(), "argument") + " but " +
               counted(partials.elements.size(), "partial"),
           "give one partial for each argument, and null for one with no derivative");
    for (const JsonValue& partial : partials.elements) {
      const bool isNull = partial.kind == JsonValue::Kind::Null;
      rule.partials.push_back(isNull ? std::nullopt : std::optional(readFormula(partial, rule)));
      rule.partialTexts.push_back(isNull ? "" : partial.text);
    }
  }

  Formula readFormula(const JsonValue& partial, const Rule& rule) const {
    expectKind(partial, JsonValue::Kind::String, "a formula or null",
               "put the formula in double quotes, even a plain number");
    // Escapes shift the columns, so an error in such a string points at its opening quote.
    const bool hasEscapes = !llvm::StringRef(file_->text).substr(partial.offset + 1).starts_with(partial.text);
    return parseFormula(partial.text, rule.arguments, [&](std::size_t offset) {
      return locationAt(file_, hasEscapes ? partial.offset : partial.offset + 1 + offset);
    });
  }

  void addName(const JsonValue& written, Rule& rule) {
    llvm::StringRef name = written.text;
    name.consume_front("::");
    name.consume_front("std::");  // calls are looked up without it
    if (!isQualifiedName(name))
      fail(written.offset, quote(written.text) + " is not a function's name",
           "write it with its namespaces and without arguments, such as physics::drag");
    for (const std::size_t earlier : rulesByName_[name])
      if (shareAnArity(rules_[earlier], rule))
        fail(written.offset,
             quote(written.text) + " already has a rule, on line " + std::to_string(rules_[earlier].location.line),
             "remove one of the two; only a rule in a later file can displace another");
    rulesByName_[name].push_back(rules_.size() - 1);
    rule.names.push_back(name.str());
  }

  const std::vector<JsonValue>& nonEmptyStrings(const JsonValue& list) const {
    expectKind(list, JsonValue::Kind::Array, "a list of names", kRuleShape);
    if (list.elements.empty()) fail(list.offset, quote(list.key) + " is empty", kRuleShape);
    for (const JsonValue& element : list.elements)
      expectKind(element, JsonValue::Kind::String, "a name in quotes", kRuleShape);
    return list.elements;
  }

  void checkKeys(const JsonValue& object, llvm::ArrayRef<llvm::StringRef> known) const {
    for (const JsonValue& member : object.elements) {
      if (!llvm::is_contained(known, member.key))
        fail(member.keyOffset, "unknown key " + quote(member.key), "the keys here are " + llvm::join(known, ", "));
      if (findMember(object, member.key) != &member)
        fail(member.keyOffset, "the key " + quote(member.key) + " appears twice", "remove one of them");
    }
  }

  const JsonValue& require(const JsonValue& object, const char* key, const char* remedy) const {
    const JsonValue* member = findMember(object, key);
    if (member == nullptr) fail(object.offset, "the key " + quote(key) + " is missing", remedy);
    return *member;
  }

  void expectKind(const JsonValue& value, JsonValue::Kind kind, const std::string& wanted, const char* remedy) const {
    if (value.kind != kind) fail(value.offset, "expected " + wanted, remedy);
  }

  [[noreturn]] void fail(std::size_t offset, std::string message, std::string remedy) const {
    refuse(locationAt(file_, offset), std::move(message), std::move(remedy));
  }

  std::shared_ptr<const SourceFile> file_;
  std::vector<Rule> rules_;
  llvm::StringMap<std::vector<std::size_t>> rulesByName_;
};

}  // namespace

std::vector<Rule> parseRuleFile(SourceFile source) {
  // Editors don't count the mark as a column.
  if (llvm::StringRef(source.text).starts_with(kByteOrderMark)) source.text.erase(0, kByteOrderMark.size());
  return RuleFileParser(std::move(source)).parse();
}

}  // namespace adgen
