#include "check/cpu.h"

#include <bit>

#include "check/harness.h"

namespace adgen::checking {

Cpu::Cpu(executor::Executor& executor)
    : executor_(executor),
      call_(reinterpret_cast<decltype(call_)>(executor.program().addressOfSymbol(kCallFunction))) {}

std::span<unsigned char> Cpu::bytesAt(const void* address) {
  const std::span<std::byte> bytes = machine().memory.from(std::bit_cast<executor::Address>(address));
  return {reinterpret_cast<unsigned char*>(bytes.data()), bytes.size()};
}

void Cpu::call(adgen_check::Call& call) {
  if (std::optional<Diagnostic> fault = executor_.run([&] { call_(call); })) throw executor::Fault{std::move(*fault)};
}

void* Cpu::allocate(const std::string& name, std::size_t bytes, std::size_t elementBytes) {
  return std::bit_cast<void*>(allocations_.emplace_back(machine().memory.allocate(bytes, {name, elementBytes})));
}

void* Cpu::addressOf(const void* standIn) {
  const std::optional<std::size_t> variable = executor_.program().variableAt(standIn);
  return variable ? std::bit_cast<void*>(executor::addressOf(*variable)) : nullptr;
}

void Cpu::upload(void* to, const adgen_check::Bytes& from) { std::ranges::copy(from, bytesAt(to).begin()); }

void Cpu::download(adgen_check::Bytes& to, const void* from) {
  std::ranges::copy(bytesAt(from).first(to.size()), to.begin());
}

void Cpu::freeAll() {
  for (const executor::Address allocation : allocations_) machine().memory.free(allocation);
  allocations_.clear();
}

}  // namespace adgen::checking
