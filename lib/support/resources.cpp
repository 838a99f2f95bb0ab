#include "support/resources.h"

#include <stdexcept>
#include <string>

namespace adgen {
namespace {

const std::vector<Resource>& allResources() {
  static const std::vector<Resource> resources = {
#include "resources.inc"
  };
  return resources;
}

}  // namespace

std::string_view resource(std::string_view path) {
  for (const Resource& entry : allResources())
    if (entry.path == path) return entry.text;
  throw std::logic_error("no built-in file " + std::string(path));
}

std::vector<Resource> resourcesIn(std::string_view folder) {
  std::vector<Resource> found;
  for (const Resource& entry : allResources())
    if (entry.path.starts_with(folder)) found.push_back(entry);
  return found;
}

}  // namespace adgen
