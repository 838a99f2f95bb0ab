// The passes that turn Clang's IR for the GPU into IR that runs on the machine, in the order they run.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <map>
#include <set>

#include "executor/device_code.h"

namespace adgen::executor {

// Metadata on a load that is no race even if it meets a store.
constexpr const char* kMayRace = "adgen.may_race";

// Numbers the instructions that call the machine.
class SiteTable {
 public:
  SiteTable(std::vector<Site>& sites, std::map<std::string, std::shared_ptr<const SourceFile>> files)
      : sites_(sites), files_(std::move(files)) {}

  llvm::Value* add(const llvm::Instruction& instruction, Site site = {});
  Location locate(const llvm::Instruction& instruction) const;

 private:
  std::vector<Site>& sites_;
  std::map<std::string, std::shared_ptr<const SourceFile>> files_;
};

// Calls "adgen.NAME" of hooks.cpp.
llvm::CallInst* callHook(llvm::IRBuilder<>& builder, llvm::StringRef name, llvm::Type* result,
                         llvm::ArrayRef<llvm::Value*> arguments);

// Calls a function of math.cpp, in double, and gives the result the type of the arguments.
llvm::Value* callMath(llvm::IRBuilder<>& builder, llvm::StringRef name, llvm::ArrayRef<llvm::Value*> arguments);

// A copy of the list, so that the caller may add and erase instructions.
std::vector<llvm::Instruction*> instructionsOf(llvm::Function& function);

// `pipeline` is spelled as for opt.
void runPasses(llvm::Module& module, const char* pipeline);

// Makes every definition but those of `roots` internal, and drops what they don't reach.
void keepOnly(llvm::Module& module, const std::set<std::string>& roots);
// The same in a copy, at a cost that grows with what is kept.
std::unique_ptr<llvm::Module> extract(const llvm::Module& module, const std::set<std::string>& roots);

// prepare.cpp: retargets the module to `host`'s machine, inlines all that is not recursive, and puts variables in
// registers where it can. Fills code.kernels for `kernels`, and code.variables. Variable N is then at addressOf(N), and
// its first value is the global variableSymbol(N).
void prepare(llvm::Module& module, const llvm::Module& host, const std::vector<std::string>& kernels, DeviceCode& code);
std::string variableSymbol(std::size_t number);
Label labelFor(std::string name, llvm::Type* type, const llvm::DataLayout& layout);

// lower.cpp: replaces what only a GPU has. An atomic becomes a load and a store, both marked atomic.
void lowerGpuOperations(llvm::Module& module, SiteTable& sites);
// A special register by its PTX name, or null.
llvm::Value* readSpecialRegister(llvm::IRBuilder<>& builder, llvm::StringRef name);
// The integer operation that PTX calls "add", "exch" and so on.
std::optional<llvm::AtomicRMWInst::BinOp> atomicOperationNamed(llvm::StringRef name, bool isSigned);

// inline_ptx.cpp: builds what an `asm` statement does in front of it, and takes over its uses. Returns the first
// instruction that is not understood, if there is one.
std::optional<std::string> lowerInlinePtx(llvm::CallInst& call, SiteTable& sites);

// halves.cpp, for the passes above. A 16-bit float is the low half of an integer, and widens to a double.
llvm::Value* widenHalf(llvm::IRBuilder<>& builder, llvm::Value* bits, HalfFormat format);
llvm::Value* roundToHalf(llvm::IRBuilder<>& builder, llvm::Value* value, HalfFormat format, llvm::RoundingMode mode,
                         llvm::Value* site);
// Gives a function of CUDA's headers that rounds by hand the PTX that means the same.
void replaceBitwiseHalfFunction(llvm::Function& function);
// The value of a cast that makes a float of an __nv_bfloat16 by putting zeros below it. Null for any other cast.
llvm::Value* widenShiftedBFloat(llvm::IRBuilder<>& builder, llvm::BitCastInst& cast);

// promote.cpp, for the reference only: computes floats in double.
void promoteFloats(llvm::Module& module, SiteTable& sites);
// The same for host code, which rounds as before unless the machine is set to be wide.
void promoteHostFloats(llvm::Module& module, SiteTable& sites);

// instrument.cpp: sends every access, local variable and loop trip through the machine.
void instrument(llvm::Module& module, SiteTable& sites);
// Adds a KernelEntry for `kernel`.
void addEntry(llvm::Function& kernel, const std::string& name);

}  // namespace adgen::executor
