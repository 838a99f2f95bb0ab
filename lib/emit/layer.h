// What stands in for CUDA on another platform: the files of templates/targets.
#pragma once

#include <string>

#include "support/platform.h"

namespace adgen {

struct Layer {
  std::string types;  // what the header's declarations need
  std::string code;   // what the copy and the definitions need; none for CUDA
  std::string copy;   // of the source, without the headers that `code` replaces
};

// `architecture` is the __CUDA_ARCH__ that the source was read with.
Layer layerFor(Platform platform, const std::string& copy, const std::string& definitions, int architecture);

}  // namespace adgen
