#include "check/derivatives.h"

#include <llvm/ADT/STLExtras.h>

namespace adgen::checking {

using adgen_check::Buffer;

Buffer derivativeBuffer(const Active& active, const Trial& forward) {
  const Argument& argument = *active.argument;
  const Buffer* primal = argument.isArray() ? &forward.buffers[active.position] : nullptr;
  Buffer buffer{argument.adjointName, Bytes(primal ? primal->bytes.size() : argument.type->bytes, kIntegerPattern),
                primal ? primal->elementBytes : argument.type->bytes};
  for (const Real real : active.reals) real.write(buffer.bytes.data(), 0);
  return buffer;
}

Trial withDerivatives(Trial forward, const CasePlan& plan, Mode mode,
                      std::vector<std::pair<const Argument*, Buffer>> derivatives) {
  std::map<const Argument*, adgen_check::Value> passed;
  for (auto& [argument, buffer] : derivatives) {
    if (mode == Mode::Forward && !argument->isArray()) {
      passed[argument] = {std::move(buffer.bytes)};
      continue;
    }
    passed[argument] = {Bytes(sizeof(void*)), {{0, static_cast<std::uint32_t>(forward.buffers.size())}}};
    forward.buffers.push_back(std::move(buffer));
  }
  for (const auto [parameter, value] :
       llvm::zip_equal(plan.signature->parameters, std::exchange(forward.arguments, {}))) {
    forward.arguments.push_back(value);
    for (const Argument& argument : parameter.arguments) {
      if (argument.adjointName.empty()) continue;
      const auto own = passed.find(argument.isArray() ? &plan.arrays[plan.arrayOf(argument)].first() : &argument);
      forward.arguments.push_back(own == passed.end() ? adgen_check::Value{Bytes(sizeof(void*))} : own->second);
    }
  }
  return forward;
}

bool isOptional(const Active& active, const CasePlan& plan) {
  if (!active.argument->isArray()) return active.argument->optional;
  return llvm::all_of(plan.arrays[active.position].arguments, std::mem_fn(&Argument::optional));
}

double drawSeed(Real real, Random& random) {
  const double seed = static_cast<float>(random.weight());
  return real.isShort() ? real.shortFormat().decode(real.shortFormat().encode(seed)) : seed;
}

}  // namespace adgen::checking
