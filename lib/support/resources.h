// The files under rules/ and templates/, built into the program.
#pragma once

#include <string_view>
#include <vector>

namespace adgen {

struct Resource {
  std::string_view path;  // from the project's root: "templates/runtime/tape.cuh"
  std::string_view text;  // followed by a null character
};

// The text of a file that is known to be built in.
std::string_view resource(std::string_view path);

// The files whose path starts with `folder`, sorted by path.
std::vector<Resource> resourcesIn(std::string_view folder);

}  // namespace adgen
