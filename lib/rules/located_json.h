// A JSON document whose values remember where they were written, which nlohmann_json's own do not.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "support/diagnostic.h"

namespace adgen {

struct JsonValue {
  enum class Kind : std::uint8_t { Null, Boolean, Number, String, Array, Object };
  Kind kind = Kind::Null;
  std::string text;                 // a String's characters, or another scalar as JSON spells it
  std::vector<JsonValue> elements;  // an Array's elements or an Object's members, in order
  std::size_t offset = 0;           // of its first byte in the file
  std::string key;                  // of a member
  std::size_t keyOffset = 0;
};

// Throws Refusal unless the file holds one JSON value.
JsonValue parseJson(const std::shared_ptr<const SourceFile>& file);

Location locationAt(const std::shared_ptr<const SourceFile>& file, std::size_t offset);

}  // namespace adgen
