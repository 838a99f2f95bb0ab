#include "emit/layer.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/xxhash.h>

#include "emit/dialect.h"
#include "support/resources.h"

namespace adgen {
namespace {

std::string fileOf(const std::string& name) { return std::string(resource("templates/targets/" + name + ".h")); }

std::string guarded(const std::string& name, const std::string& text) {
  return llvm::formatv("#ifndef ADGEN_LAYER_{0}\n#define ADGEN_LAYER_{0}\n{1}#endif\n\n", name, text);
}

// A global overload of the source's would hide what a using-directive brings from a call such as ::max(a, b).
std::string overloadable(Platform platform) {
  std::vector<const char*> names = {"__shfl_sync", "__shfl_up_sync", "__shfl_down_sync", "__shfl_xor_sync", "__ldg"};
  if (platform == Platform::Cpu)
    names.insert(names.end(), {"min",       "max",       "norm",      "rnorm",       "rsqrt",      "rsqrtf",
                               "rcbrt",     "sincos",    "sincospi",  "sinpi",       "cospi",      "normcdf",
                               "normcdff",  "erfinv",    "erfinvf",   "__saturatef", "__fdividef", "atomicAdd",
                               "atomicSub", "atomicMin", "atomicMax", "atomicExch",  "atomicCAS"});
  std::string text;
  for (const char* name : names) text += "using adgen::layer::api::" + std::string(name) + ";\n";
  return text;
}

// Only the names in `api`, which are CUDA's, come into the source's sight. The libraries of a process share one layer,
// and so one set of threads.
std::string coreOf(Platform platform) {
  const std::vector<const char*> files =
      platform == Platform::Cpu
          ? std::vector{"cpu/fiber", "cpu/block", "cpu/cores", "cpu/runtime", "cpu/atomics", "cpu/math", "common/warp"}
          : std::vector{"hip/waves", "hip/runtime", "common/warp"};
  std::string text;
  for (const char* file : files) text += "\n" + fileOf(file);
  const std::string version = llvm::formatv("layer_{0:x-8}", llvm::xxh3_64bits(text) >> 32);
  return fileOf(std::string(nameOf(platform)) + "/includes") +
         "\n#pragma GCC visibility push(default)\nnamespace adgen {\ninline namespace " + version +
         " {\nnamespace layer {\nnamespace api {}\nusing namespace api;\n" + text +
         "\n}  // namespace layer\n}  // namespace " + version +
         "\n}  // namespace adgen\n#pragma GCC visibility pop\nusing namespace adgen::layer::api;\n" +
         overloadable(platform);
}

// A header that the importer reads in place of a library's. It is plain CUDA, once it is cut loose from that library.
std::string standIn(llvm::StringRef text) {
  static const llvm::Regex kTie("^#(include|pragma once|define [A-Za-z]+ Real|undef (Block|Warp))");
  std::string kept;
  for (const llvm::StringRef line : llvm::split(text.substr(text.find("\n#") + 1), '\n'))
    if (!kTie.match(line)) kept += line.str() + "\n";
  return kept;
}

std::string cubClasses() {
  std::string text = fileOf("common/cub");
  for (const Resource& header : resourcesIn("templates/frontend/cub/")) text += standIn(header.text);
  return text;
}

}  // namespace

Layer layerFor(Platform platform, const std::string& copy, const std::string& definitions, int architecture) {
  if (platform == Platform::Cuda) return {"#include <cuda_runtime.h>\n", "", copy};
  static const llvm::Regex kReplaced(
      "^#include <(cuda(_runtime|_runtime_api|_fp16|_bf16)?\\.h|device_launch_parameters\\.h|vector_(types|functions)"
      "\\.h|cooperative_groups.*|cub/.*)>");
  Layer layer{platform == Platform::Cpu ? fileOf("cpu/types") : "#include <hip/hip_runtime.h>\n",
              guarded("CORE", coreOf(platform))};
  std::string replaced;
  for (const llvm::StringRef line : llvm::split(llvm::StringRef(copy).rtrim(), '\n'))
    (kReplaced.match(line) ? replaced : layer.copy) += line.str() + "\n";
  // The copy must take the branches that were differentiated, and nothing else may think that this is CUDA.
  if (const std::string renamed = withWordRenamed(layer.copy, "__CUDA_ARCH__", "ADGEN_DERIVED_ARCH");
      renamed != layer.copy)
    layer.copy = "#define ADGEN_DERIVED_ARCH " + std::to_string(architecture) + "\n" + renamed;

  const std::string all = copy + definitions;
  const auto has = [](llvm::StringRef text, const char* part) { return text.contains(part); };
  if (has(replaced, "16.h") || has(all, "__half") || has(all, "__nv_bfloat16"))
    layer.code += guarded("NARROW", fileOf("common/narrow"));
  if (has(replaced, "<cooperative_groups"))
    layer.code += standIn(resource("templates/frontend/cooperative_groups.cuh"));
  // Its TempStorage has another size here, which carved memory could depend on.
  if (has(replaced, "<cub/") && !has(copy, "extern __shared__")) layer.code += guarded("CUB", cubClasses());
  return layer;
}

}  // namespace adgen
