#include "frontend/directive.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <functional>
#include <map>

namespace adgen {
namespace {

struct Clause {
  Token word;
  Tokens inside;  // between its parentheses
};

int nestingChange(const std::string& text, bool countAngles) {
  if (text == "(" || text == "[" || text == "{" || (countAngles && text == "<")) return 1;
  if (text == ")" || text == "]" || text == "}" || (countAngles && text == ">")) return -1;
  if (countAngles && text == ">>") return -2;
  return countAngles && text == ">>>" ? -3 : 0;
}

std::vector<Clause> splitClauses(Tokens::const_iterator at, Tokens::const_iterator end) {
  std::vector<Clause> clauses;
  while (at != end) {
    Clause clause{*at++, {}};
    if (clause.word.kind != Token::Kind::Word || at == end || at->text != "(")
      refuse(clause.word.location, "expected a clause, found " + quote(clause.word.text),
             "write each clause as word(...), with spaces between them");
    int depth = 1;
    for (++at; at != end && (depth += nestingChange(at->text, false)) > 0; ++at) clause.inside.push_back(*at);
    if (at == end)
      refuse(clause.word.location, "the clause " + quote(clause.word.text) + " is never closed",
             "add the missing ')', or end the line with '\\' to continue it");
    ++at;
    clauses.push_back(std::move(clause));
  }
  return clauses;
}

std::vector<Tokens> itemsOf(const Clause& clause, bool countAngles = false) {
  std::vector<Tokens> items(1);
  int depth = 0;
  int parentheses = 0;
  for (const Token& token : clause.inside) {
    parentheses += nestingChange(token.text, false);
    depth += nestingChange(token.text, countAngles && parentheses == 0);
    if (depth == 0 && token.text == ",")
      items.emplace_back();
    else
      items.back().push_back(token);
  }
  if (std::ranges::any_of(items, &Tokens::empty))
    refuse(clause.word.location, "the clause " + quote(clause.word.text) + " has an empty entry",
           "fill it in, or remove the stray comma or the clause");
  return items;
}

// The length of the name at the front: words joined by "." or "::", and perhaps a number in brackets.
std::size_t nameLength(const Tokens& tokens, std::size_t from = 0) {
  if (from >= tokens.size() || tokens[from].kind != Token::Kind::Word) return 0;
  const bool isElement = from + 3 < tokens.size() && tokens[from + 1].text == "[" &&
                         tokens[from + 2].kind == Token::Kind::Literal && tokens[from + 3].text == "]";
  const std::size_t own = isElement ? 4 : 1, next = from + own;
  const bool continues = next < tokens.size() && (tokens[next].text == "." || tokens[next].text == "::");
  const std::size_t rest = continues ? nameLength(tokens, next + 1) : 0;
  return rest == 0 ? own : own + 1 + rest;
}

ClauseText nameAt(const Tokens& tokens, std::size_t from, std::size_t length) {
  ClauseText name{"", tokens[from].location};
  // The pointers of an array are its members at0, at1 and so on.
  for (const Token& token : llvm::ArrayRef(tokens).slice(from, length))
    name.text += token.text == "[" ? ".at" : token.text == "]" ? "" : token.text;
  return name;
}

std::vector<ClauseText> namesOf(const Clause& clause) {
  std::vector<ClauseText> names;
  for (const Tokens& item : itemsOf(clause)) {
    if (nameLength(item) != item.size())
      refuse(item.front().location, quote(textOf(item).text) + " is not a name",
             "list names with commas between them: " + clause.word.text + "(a, b)");
    names.push_back(nameAt(item, 0, item.size()));
  }
  return names;
}

std::vector<SizeClause> pairsOf(const Clause& clause, const std::string& separator) {
  std::vector<SizeClause> pairs;
  for (const Tokens& item : itemsOf(clause)) {
    const std::size_t length = nameLength(item);
    if (length == 0 || length + 1 >= item.size() || item[length].text != separator)
      refuse(item.front().location, "expected NAME " + separator + " EXPRESSION, found " + quote(textOf(item).text),
             "write it as " + clause.word.text + "(name" + (separator == "=" ? " = " : ": ") + "value, ...)");
    pairs.push_back({nameAt(item, 0, length), Tokens(item.begin() + static_cast<long>(length) + 1, item.end())});
  }
  return pairs;
}

void addBindings(const Clause& clause, const std::string& separator, std::vector<Binding>& bindings) {
  for (const SizeClause& pair : pairsOf(clause, separator))
    bindings.push_back({pair.name.text, pair.name.location, textOf(pair.expression)});
}

std::vector<ClauseText> expressionsIn(const Clause& clause, std::size_t most, bool alreadyGiven) {
  if (alreadyGiven)
    refuse(clause.word.location, "the clause " + quote(clause.word.text) + " is given twice", "keep one of them");
  std::vector<ClauseText> expressions;
  for (const Tokens& item : itemsOf(clause)) expressions.push_back(textOf(item));
  if (expressions.size() > most)
    refuse(expressions[most].location, "too many values for " + quote(clause.word.text),
           "give at most " + std::to_string(most));
  return expressions;
}

using ClauseReaders = std::map<std::string, std::function<void(const Clause&)>>;

ClauseReaders functionReaders(FunctionClauses& into) {
  const auto role = [&into](Role given) {
    return [&into, given](const Clause& clause) {
      for (const ClauseText& name : namesOf(clause)) into.roles.push_back({given, name});
    };
  };
  const auto list = [](std::vector<ClauseText>& names) {
    return [&names](const Clause& clause) { llvm::append_range(names, namesOf(clause)); };
  };
  const auto readInstances = [&into](const Clause& clause) {
    for (const Tokens& item : itemsOf(clause, true)) {
      if (item.front().text != "<" || !item.back().text.ends_with('>'))
        refuse(item.front().location, "expected template arguments in angle brackets",
               "write instantiate(<float, 16>, <double, 8>)");
      into.instances.push_back(textOf(item));
    }
  };
  const auto readName = [&into](const Clause& clause) {
    into.name = expressionsIn(clause, 1, into.name.has_value()).front();
    if (clause.inside.size() != 1 || clause.inside[0].kind != Token::Kind::Word)
      refuse(into.name->location, quote(into.name->text) + " is not an identifier", "write name(my_launcher)");
  };
  return {{"in", role(Role::In)},
          {"out", role(Role::Out)},
          {"inout", role(Role::InOut)},
          {"scratch", role(Role::Scratch)},
          {"overwrite", list(into.overwrite)},
          {"saved", list(into.saved)},
          {"optional", list(into.optional)},
          {"size", [&into](const Clause& clause) { llvm::append_range(into.sizes, pairsOf(clause, ":")); }},
          {"instantiate", readInstances},
          {"name", readName}};
}

ClauseReaders adjointReaders(Directive& into) {
  ClauseReaders readers = functionReaders(into.clauses);
  for (const char* word : {"scratch", "overwrite", "saved", "optional", "name"}) readers.erase(word);
  readers["of"] = [&into](const Clause& clause) {
    expressionsIn(clause, 1, into.of.has_value());
    into.of = namesOf(clause).front();
  };
  return readers;
}

ClauseReaders checkReaders(CheckCase& into) {
  return {{"grid", [&into](const Clause& c) { into.grid = expressionsIn(c, 3, !into.grid.empty()); }},
          {"block", [&into](const Clause& c) { into.block = expressionsIn(c, 3, !into.block.empty()); }},
          {"shared", [&into](const Clause& c) { into.sharedBytes = expressionsIn(c, 1, !!into.sharedBytes).front(); }},
          {"let", [&into](const Clause& c) { addBindings(c, "=", into.lets); }},
          {"fill", [&into](const Clause& c) { addBindings(c, ":", into.fills); }},
          {"alias", [&into](const Clause& c) { into.aliases.push_back(namesOf(c)); }}};
}

ClauseReaders loopReaders(std::optional<std::uint64_t>& trips) {
  return {{"trips", [&trips](const Clause& clause) {
             const ClauseText count = expressionsIn(clause, 1, trips.has_value()).front();
             std::uint32_t value = 0;
             if (llvm::StringRef(count.text).trim("()").rtrim("uUlL").getAsInteger(0, value) || value == 0)
               refuse(count.location, quote(count.text) + " is not a count of trips",
                      "give a positive integer, or a macro that is one: trips(64)");
             trips = value;
           }}};
}

Directive::Kind kindOf(const Token& word) {
  static const std::map<std::string, Directive::Kind> kKinds = {
      {"reverse", Directive::Kind::Derive},    {"forward", Directive::Kind::Derive},
      {"tangent", Directive::Kind::Supply},    {"check", Directive::Kind::Check},
      {"inactive", Directive::Kind::Inactive}, {"loop", Directive::Kind::Loop},
      {"adjoint", Directive::Kind::Supply}};
  const auto found = kKinds.find(word.text);
  if (found == kKinds.end())
    refuse(word.location, "unknown directive " + quote(word.text),
           "the directives are reverse, forward, check, adjoint, tangent, inactive and loop");
  return found->second;
}

void readClause(const Clause& clause, const ClauseReaders& readers, const std::string& directive) {
  if (const auto reader = readers.find(clause.word.text); reader != readers.end()) return reader->second(clause);
  std::vector<std::string> known;
  for (const auto& [word, reader] : readers) known.push_back(word);
  refuse(clause.word.location, "unknown clause " + quote(clause.word.text) + suggestion(clause.word.text, known),
         quote(directive) + " takes " + (known.empty() ? "no clauses" : llvm::join(known, ", ")));
}

}  // namespace

Directive parseDirective(const Tokens& tokens, const Location& location, bool isFlag) {
  if (tokens.empty())
    refuse(location, "'#pragma adgen' has no directive",
           "add reverse, forward, check, adjoint, tangent, inactive or loop");
  Directive directive{.kind = kindOf(tokens[0]), .location = tokens[0].location};
  if (tokens[0].text == "forward" || tokens[0].text == "tangent") directive.mode = Mode::Forward;
  directive.check.location = directive.location;
  std::size_t clausesStart = 1;
  if (isFlag) {
    const std::size_t length = nameLength(tokens, 1);
    if (length == 0 || (length + 1 < tokens.size() && tokens[length + 1].text == "("))
      refuse(directive.location, "the flag doesn't start with a kernel's name",
             "write --" + tokens[0].text + " 'KERNEL clause(...) ...'");
    directive.target = nameAt(tokens, 1, length);
    clausesStart += length;
  }
  ClauseReaders readers;
  if (directive.kind == Directive::Kind::Derive) readers = functionReaders(directive.clauses);
  if (directive.kind == Directive::Kind::Check) readers = checkReaders(directive.check);
  if (directive.kind == Directive::Kind::Supply) readers = adjointReaders(directive);
  if (directive.kind == Directive::Kind::Loop) readers = loopReaders(directive.trips);
  for (const Clause& clause : splitClauses(tokens.begin() + static_cast<long>(clausesStart), tokens.end()))
    readClause(clause, readers, tokens[0].text);
  if (directive.kind == Directive::Kind::Supply && (!directive.of || directive.clauses.roles.empty()))
    refuse(directive.location,
           "this line doesn't say which function the " + tokens[0].text + " is for, and for which parameters",
           "write it as '#pragma adgen " + tokens[0].text + " of(FUNCTION) in(x, ...)'");
  return directive;
}

ClauseText textOf(const Tokens& tokens) {
  ClauseText joined{"", tokens.front().location};
  for (const Token& token : tokens) joined.text += (token.followsSpace && !joined.text.empty() ? " " : "") + token.text;
  return joined;
}

std::string suggestion(const std::string& word, const std::vector<std::string>& candidates) {
  const auto distance = [&](const std::string& candidate) { return llvm::StringRef(word).edit_distance(candidate); };
  const auto nearest = std::ranges::min_element(candidates, {}, distance);
  const bool isNear = nearest != candidates.end() && distance(*nearest) <= std::min<std::size_t>(2, word.size() / 2);
  return isNear ? "; did you mean " + quote(*nearest) + "?" : "";
}

}  // namespace adgen
