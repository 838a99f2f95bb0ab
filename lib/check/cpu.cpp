#include "check/cpu.h"

#include <bit>

#include <fcntl.h>
#include <unistd.h>
#include <array>
#include <cstdio>
#include "check/harness.h"

namespace adgen::checking {

namespace {

// A host function runs hundreds of times, and what it logs is of no interest.
class Silence {
 public:
  Silence() {
    const int nowhere = open("/dev/null", O_WRONLY);
    redirect({nowhere, nowhere});
    close(nowhere);
  }
  Silence(const Silence&) = delete;
  Silence& operator=(const Silence&) = delete;
  ~Silence() {
    redirect(saved_);
    for (const int file : saved_) close(file);
  }

 private:
  static void redirect(std::array<int, 2> files) {
    std::ignore = std::fflush(nullptr);
    dup2(files[0], STDOUT_FILENO);
    dup2(files[1], STDERR_FILENO);
  }

  std::array<int, 2> saved_ = {dup(STDOUT_FILENO), dup(STDERR_FILENO)};
};

}  // namespace

Cpu::Cpu(executor::Executor& executor)
    : executor_(executor),
      call_(reinterpret_cast<decltype(call_)>(executor.program().addressOfSymbol(kCallFunction))) {}

std::span<unsigned char> Cpu::bytesAt(const void* address) {
  const std::span<std::byte> bytes = machine().memory.from(std::bit_cast<executor::Address>(address));
  return {reinterpret_cast<unsigned char*>(bytes.data()), bytes.size()};
}

void Cpu::call(adgen_check::Call& call) {
  std::optional<Silence> silence;
  if (executor_.program().promotesHostCode()) silence.emplace();
  if (std::optional<Diagnostic> fault = executor_.run([&] { call_(call); })) throw executor::Fault{std::move(*fault)};
  if (executor_.takeExitStatus()) call.error = "it calls exit";
}

void* Cpu::allocate(const std::string& name, std::size_t bytes, std::size_t elementBytes, bool isManaged) {
  executor::Memory& memory = machine().memory;
  return std::bit_cast<void*>(allocations_.emplace_back(isManaged && bytes > 0
                                                            ? memory.allocateForBoth(bytes, {name, elementBytes})
                                                            : memory.allocate(bytes, {name, elementBytes})));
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
