#include "support/fill_template.h"

#include <llvm/ADT/STLExtras.h>

#include <stdexcept>
#include <vector>

#include "support/resources.h"

namespace adgen {
namespace {

namespace json = llvm::json;
using llvm::StringRef;

struct Tag {
  StringRef textBefore;
  char sigil = 0;  // 0 for a value
  StringRef name;
};

[[noreturn]] void reject(const llvm::Twine& problem) { throw std::logic_error(("in a template: " + problem).str()); }

// The text after the last tag comes before an empty comment.
std::vector<Tag> tagsOf(StringRef pattern) {
  std::vector<Tag> tags;
  std::size_t done = 0;
  for (std::size_t open = 0; (open = pattern.find("{{", done)) != StringRef::npos;) {
    open = pattern.find_first_not_of('{', open) - 2;  // any further braces are C++'s
    const std::size_t close = pattern.find("}}", open);
    if (close == StringRef::npos) reject("a tag has no end");
    const char sigil = StringRef("#^/!").contains(pattern[open + 2]) ? pattern[open + 2] : '\0';
    const StringRef indented = pattern.take_front(open).rtrim(' '), after = pattern.drop_front(close + 2);
    const bool isAlone = sigil && (indented.empty() || indented.ends_with("\n")) && after.starts_with("\n");
    tags.push_back({pattern.slice(done, isAlone ? indented.size() : open), sigil,
                    pattern.slice(open + (sigil ? 3 : 2), close).trim()});
    done = close + (isAlone ? 3 : 2);
  }
  tags.push_back({pattern.drop_front(done), '!', ""});
  return tags;
}

// The position of the tag that ends the section which `tags` starts with.
std::size_t sectionEnd(llvm::ArrayRef<Tag> tags) {
  int depth = 0;
  for (const auto [position, tag] : llvm::enumerate(tags)) {
    if (tag.name != tags.front().name) continue;
    if (tag.sigil == '#' || tag.sigil == '^') ++depth;
    if (tag.sigil == '/' && --depth == 0) return position;
  }
  reject("the section " + tags.front().name + " has no end");
}

std::vector<const json::Value*> elementsOf(const json::Value* value) {
  if (!value || value->getAsNull() || value->getAsBoolean() == false || value->getAsString() == "") return {};
  if (!value->getAsArray()) return {value};
  std::vector<const json::Value*> elements;
  for (const json::Value& element : *value->getAsArray()) elements.push_back(&element);
  return elements;
}

class Filler {
 public:
  std::string text;

  void fill(llvm::ArrayRef<Tag> tags, const json::Value* scope) {
    scopes_.push_back(scope);
    for (; !tags.empty(); tags = tags.drop_front()) {
      const Tag& tag = tags.front();
      text += tag.textBefore;
      if (!tag.sigil) print(tag.name);
      if (tag.sigil != '#' && tag.sigil != '^') continue;
      const llvm::ArrayRef<Tag> section = tags.slice(1, sectionEnd(tags));
      const std::vector<const json::Value*> elements = elementsOf(find(tag.name));
      if (tag.sigil == '#')
        for (const json::Value* element : elements) fill(section, element);
      else if (elements.empty())
        fill(section, scope);
      tags = tags.drop_front(section.size());
    }
    scopes_.pop_back();
  }

 private:
  const json::Value* find(StringRef name) const {
    if (name == ".") return scopes_.back();
    for (const json::Value* scope : llvm::reverse(scopes_))
      if (const json::Object* object = scope->getAsObject())
        if (const json::Value* value = object->get(name)) return value;
    return nullptr;
  }

  void print(StringRef name) {
    const json::Value* value = find(name);
    if (value && value->getAsString())
      text += *value->getAsString();
    else if (value && value->getAsInteger())
      text += std::to_string(*value->getAsInteger());
    else
      reject(name + " is neither a string nor an integer");
  }

  std::vector<const json::Value*> scopes_;
};

}  // namespace

std::string fillPattern(std::string_view pattern, json::Object data) {
  const json::Value root = std::move(data);
  Filler filler;
  filler.fill(tagsOf(pattern), &root);
  return filler.text;
}

std::string fillTemplate(std::string_view templatePath, json::Object data) {
  return fillPattern(resource(templatePath), std::move(data));
}

}  // namespace adgen
