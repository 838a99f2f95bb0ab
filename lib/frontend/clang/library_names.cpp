#include "frontend/clang/library_names.h"

#include <llvm/ADT/STLExtras.h>

namespace adgen {

bool startsWithAny(llvm::StringRef name, std::initializer_list<const char*> prefixes) {
  return llvm::any_of(prefixes, [&](const char* prefix) { return name.starts_with(prefix); });
}

bool hasAnyOf(llvm::StringRef name, std::initializer_list<const char*> parts) {
  return llvm::any_of(parts, [&](const char* part) { return name.contains(part); });
}

bool isOfLibrary(llvm::StringRef name) {
  return startsWithAny(name, {"cublas", "cufft", "cusparse", "cusolver", "cudnn", "cutensor"});
}

bool isIdle(llvm::StringRef name) {
  return startsWithAny(
      name, {"cudaStreamCreate", "cudaStreamDestroy", "cudaStreamAttachMem", "cudaEventCreate", "cudaEventDestroy",
             "cudaGetLastError", "cudaPeekAtLastError", "cudaProfiler", "cudaMemPrefetch", "cudaMemAdvise",
             "cudaHostRegister", "cudaHostUnregister", "cudaFreeHost"});
}

bool isQuery(llvm::StringRef name) { return isSteadyQuery(name) || name.starts_with("cudaMemGetInfo"); }

bool isSteadyQuery(llvm::StringRef name) {
  return startsWithAny(name, {"cudaOccupancy", "cudaFunc", "cudaGetDevice", "cudaDeviceGet", "cudaDeviceSet",
                              "cudaDriverGetVersion", "cudaRuntimeGetVersion"});
}

bool isRandom(llvm::StringRef name) {
  return name.starts_with("curand") || llvm::is_contained({"rand", "random", "drand48", "lrand48", "mrand48"}, name);
}

bool seedsRandom(llvm::StringRef name) { return llvm::is_contained({"srand", "srandom", "srand48"}, name); }

bool freesOrPrints(llvm::StringRef name) { return hasAnyOf(name, {"free", "Free", "Destroy", "printf"}); }

bool mayTouchData(llvm::StringRef name) {
  return (startsWithAny(name, {"cu", "thrust"}) || isRandom(name) || seedsRandom(name)) &&
         !hasAnyOf(name, {"Free", "Destroy", "Event", "Error", "Synchronize", "Profiler", "MemGetInfo"});
}

bool mayChangeSymbol(llvm::StringRef name) { return hasAnyOf(name, {"cudaMemcpyToSymbol", "cudaGetSymbolAddress"}); }

}  // namespace adgen
