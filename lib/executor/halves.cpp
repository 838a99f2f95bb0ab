// Sends every conversion to or from a 16-bit float through the machine; see WideHalves.
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/PatternMatch.h>

#include "executor/passes.h"

namespace adgen::executor {
namespace {

using llvm::Value;

// The functions of CUDA's headers that work on a float's bits, which say nothing in a promoted kernel.
constexpr std::pair<std::string_view, const char*> kEquivalents[] = {
    {"__float2bfloat16(float)", "cvt.rn.bf16.f32 $0, $1;"},
    {"__float2bfloat16_rn(float)", "cvt.rn.bf16.f32 $0, $1;"},
    {"__float2bfloat16_rz(float)", "cvt.rz.bf16.f32 $0, $1;"},
    {"__float2bfloat16_rd(float)", "cvt.rm.bf16.f32 $0, $1;"},
    {"__float2bfloat16_ru(float)", "cvt.rp.bf16.f32 $0, $1;"},
    {"__double2bfloat16(double)", "cvt.rn.bf16.f64 $0, $1;"},
    {"__float_simpl_sinf(float)", "sin.approx.f32 $0, $1;"},
    {"__float_simpl_cosf(float)", "cos.approx.f32 $0, $1;"},
};

}  // namespace

void replaceBitwiseHalfFunction(llvm::Function& function) {
  const std::string name = llvm::demangle(function.getName());
  const auto* equivalent = llvm::find_if(kEquivalents, [&](const auto& pair) { return pair.first == name; });
  if (equivalent == std::end(kEquivalents) || function.isDeclaration()) return;
  function.dropAllReferences();
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(function.getContext(), "", &function));
  llvm::Type* result = function.getReturnType();
  auto* type = llvm::FunctionType::get(result->isStructTy() ? result->getStructElementType(0) : result,
                                       {function.getArg(0)->getType()}, false);
  Value* value = builder.CreateCall(llvm::InlineAsm::get(type, equivalent->second, "=r,r", false), function.getArg(0));
  builder.CreateRet(result->isStructTy() ? builder.CreateInsertValue(llvm::PoisonValue::get(result), value, 0) : value);
}

Value* widenHalf(llvm::IRBuilder<>& builder, Value* bits, HalfFormat format) {
  return callHook(builder, "widen", builder.getDoubleTy(),
                  {builder.CreateZExt(bits, builder.getInt32Ty()), builder.getInt32(static_cast<unsigned>(format))});
}

Value* roundToHalf(llvm::IRBuilder<>& builder, Value* value, HalfFormat format, llvm::RoundingMode mode, Value* site) {
  return callHook(builder, "round", builder.getInt32Ty(),
                  {builder.CreateFPExt(value, builder.getDoubleTy()), builder.getInt32(static_cast<unsigned>(format)),
                   builder.getInt32(static_cast<unsigned>(mode)), site});
}

Value* widenShiftedBFloat(llvm::IRBuilder<>& builder, llvm::BitCastInst& cast) {
  namespace m = llvm::PatternMatch;
  Value* bits = cast.getOperand(0);
  if (!cast.getType()->isFloatTy() ||
      !m::match(bits, m::m_CombineOr(m::m_Shl(m::m_Value(), m::m_SpecificInt(16)),
                                     m::m_And(m::m_Value(), m::m_SpecificInt(0xffff0000)))))
    return nullptr;
  return builder.CreateFPTrunc(widenHalf(builder, builder.CreateLShr(bits, 16), HalfFormat::BFloat), cast.getType());
}

}  // namespace adgen::executor
