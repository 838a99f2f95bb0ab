// What adgen knows of a library's function from its name alone. A call that is imported in some way of its own is
// named where that is done.
#pragma once

#include <llvm/ADT/StringRef.h>

namespace adgen {

bool startsWithAny(llvm::StringRef name, std::initializer_list<const char*> prefixes);
bool hasAnyOf(llvm::StringRef name, std::initializer_list<const char*> parts);

// Of cuBLAS or its kin, whose calls enqueue work.
bool isOfLibrary(llvm::StringRef name);
// All work goes to one stream, in order, so these calls of the runtime have nothing left to do.
bool isIdle(llvm::StringRef name);
// It reads or changes a setting of the GPU or of a kernel.
bool isQuery(llvm::StringRef name);
// Such a call whose answer is the same on every run.
bool isSteadyQuery(llvm::StringRef name);
// It draws numbers from a state that it keeps.
bool isRandom(llvm::StringRef name);
bool seedsRandom(llvm::StringRef name);
// It leaves what its arguments point to as it is, or ends it.
bool freesOrPrints(llvm::StringRef name);
// It may change memory that it isn't passed.
bool mayTouchData(llvm::StringRef name);
bool mayChangeSymbol(llvm::StringRef name);

}  // namespace adgen
