// The one XLA handler behind every adgen.jax operator. A call's attributes say which function it is, and where each
// argument comes from: see jax.py.
#include <xla/ffi/api/ffi.h>

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "entries.h"

struct adgen_launch {
  unsigned grid[3], block[3];
  size_t shared_bytes;
  void *stream, *workspace;
  size_t workspace_bytes;
};

namespace {

namespace ffi = xla::ffi;
using adgen_binding::Entries;
using Numbers = ffi::Span<const int64_t>;

enum Source : int64_t { kBits, kOperand, kResult, kOperandValue, kOperandOnHost, kResultOnHost };

std::mutex registry_mutex;
std::map<std::string, const Entries*, std::less<>> registry;

const Entries* find(std::string_view name) {
  const std::lock_guard<std::mutex> lock(registry_mutex);
  const auto found = registry.find(name);
  return found == registry.end() ? nullptr : found->second;
}

adgen_launch launch_for(Numbers numbers, void* stream) {
  adgen_launch launch{{}, {}, static_cast<size_t>(numbers[6]), stream, nullptr, static_cast<size_t>(numbers[7])};
  for (size_t axis = 0; axis < 3; ++axis) {
    launch.grid[axis] = static_cast<unsigned>(numbers[axis]);
    launch.block[axis] = static_cast<unsigned>(numbers[3 + axis]);
  }
  return launch;
}

// `sources` holds a Source and a number for each argument: its bits, or the position of its buffer.
ffi::Error run(void* stream, ffi::RemainingArgs operands, ffi::RemainingRets results, std::string_view library,
               bool is_gradient, Numbers configuration, Numbers sources) {
  const Entries* const entries = find(library);
  if (!entries)
    return ffi::Error::Internal("this adgen operator has not been loaded in this process; call adgen.jax.load first");
  const auto buffer_of = [&](size_t argument) {
    const auto position = static_cast<size_t>(sources[2 * argument + 1]);
    const bool is_result = sources[2 * argument] == kResult || sources[2 * argument] == kResultOnHost;
    return is_result ? **results.get<ffi::AnyBuffer>(position) : *operands.get<ffi::AnyBuffer>(position);
  };
  const size_t count = sources.size() / 2;
  std::vector<int64_t> values(count);
  std::vector<void*> addresses(count);
  std::vector<std::vector<std::max_align_t>> on_host(count);
  int status = 0;
  for (size_t i = 0; i < count && status == 0; ++i) {
    addresses[i] = &(values[i] = sources[2 * i + 1]);
    if (sources[2 * i] == kBits) continue;
    const ffi::AnyBuffer buffer = buffer_of(i);
    void* data = buffer.untyped_data();
    if (sources[2 * i] == kOperandValue) {
      status = entries->copy(&values[i], data, buffer.size_bytes(), stream);
      continue;
    }
    if (sources[2 * i] >= kOperandOnHost) {
      on_host[i].resize(buffer.size_bytes() / sizeof(std::max_align_t) + 1);
      status = entries->copy(on_host[i].data(), data, buffer.size_bytes(), stream);
      data = on_host[i].data();
    }
    values[i] = reinterpret_cast<int64_t>(data);
  }
  const adgen_launch launch = launch_for(configuration, stream);
  if (status == 0 && (is_gradient ? entries->grad : entries->forward)(&launch, addresses.data()) != 0)
    return ffi::Error::Internal(entries->last_error());
  for (size_t i = 0; i < count && status == 0; ++i)
    if (sources[2 * i] == kResultOnHost)
      status = entries->copy(buffer_of(i).untyped_data(), on_host[i].data(), buffer_of(i).size_bytes(), stream);
  return status == 0
             ? ffi::Error::Success()
             : ffi::Error::Internal("a copy to or from the host failed with CUDA error " + std::to_string(status));
}

template <class Binding>
auto with_arguments(Binding binding) {
  return std::move(binding)
      .RemainingArgs()
      .RemainingRets()
      .template Attr<std::string_view>("library")
      .template Attr<bool>("is_gradient")
      .template Attr<Numbers>("configuration")
      .template Attr<Numbers>("sources");
}

ffi::Error run_on_cpu(ffi::RemainingArgs operands, ffi::RemainingRets results, std::string_view library,
                      bool is_gradient, Numbers configuration, Numbers sources) {
  return run(nullptr, operands, results, library, is_gradient, configuration, sources);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" void adgen_register(const char* library, const Entries* entries) {
  const std::lock_guard<std::mutex> lock(registry_mutex);
  registry[library] = entries;
}

XLA_FFI_DEFINE_HANDLER_SYMBOL(adgen_handler_cpu, run_on_cpu, with_arguments(ffi::Ffi::Bind()));
XLA_FFI_DEFINE_HANDLER_SYMBOL(adgen_handler_gpu, run,
                              with_arguments(ffi::Ffi::Bind().Ctx<ffi::PlatformStream<void*>>()));
#pragma GCC visibility pop
