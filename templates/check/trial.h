// One call of a launcher, with what must come of it. adgen and the GPU driver both run and judge it with this code.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

#include "adgen_call.h"

namespace adgen_check {

using Bytes = std::vector<unsigned char>;

constexpr unsigned char kPoison = 0xff;  // NaN in every format

// A binary floating-point format of 16 bits.
struct ShortFormat {
  int fractionBits = 0, leastExponent = 0;

  unsigned infinity() const { return 0x7fffU >> fractionBits << fractionBits; }

  double decode(unsigned bits) const {
    const unsigned magnitude = bits & 0x7fff, binade = std::max(magnitude >> fractionBits, 1U) - 1;
    if (magnitude > infinity()) return NAN;
    const double value = std::ldexp(magnitude - (binade << fractionBits), leastExponent + int(binade) - fractionBits);
    return std::copysign(magnitude == infinity() ? HUGE_VAL : value, bits & 0x8000 ? -1 : 1);
  }

  // To nearest. A fraction that rounds up carries into the exponent.
  std::uint16_t encode(double value) const {
    if (std::isnan(value)) return 0x7fff;
    const int exponent = std::clamp(std::ilogb(value), leastExponent, 1 - leastExponent);
    const double magnitude = std::nearbyint(std::ldexp(std::fabs(value), fractionBits - exponent)) +
                             ((exponent - leastExponent) << fractionBits);
    return static_cast<unsigned>(std::min<double>(magnitude, infinity())) | (std::signbit(value) ? 0x8000 : 0);
  }
};

constexpr ShortFormat kHalf{10, -14}, kBFloat{7, -126};

// A __half, __nv_bfloat16, float or double in a run of bytes.
struct Real {
  std::uint32_t offset = 0;
  std::uint8_t size = 0;
  bool isBFloat = false;

  bool isShort() const { return size == sizeof(std::uint16_t); }
  bool isFloat() const { return size == sizeof(float); }
  ShortFormat shortFormat() const { return isBFloat ? kBFloat : kHalf; }

  template <class T>
  T load(const unsigned char* bytes) const {
    T value{};
    std::memcpy(&value, bytes + offset, sizeof value);
    return value;
  }
  template <class T>
  void store(unsigned char* bytes, T value) const {
    std::memcpy(bytes + offset, &value, sizeof value);
  }

  double read(const unsigned char* bytes) const {
    if (isShort()) return shortFormat().decode(load<std::uint16_t>(bytes));
    return isFloat() ? load<float>(bytes) : load<double>(bytes);
  }

  void write(unsigned char* bytes, double value) const {
    if (isShort()) return store(bytes, shortFormat().encode(value));
    isFloat() ? store(bytes, static_cast<float>(value)) : store(bytes, value);
  }
};

struct Term {
  Real real;
  double weight = 0;
};

// A weighted sum of some of a gradient's elements, and what differences of the forward kernel say it is.
struct Probe {
  std::vector<Term> terms;
  double expected = 0, tolerance = 0;  // an infinite tolerance allows anything
  double scale = 0;                    // what errors are quoted relative to
};

enum class Duty : std::uint8_t {
  StayUnchanged,
  None,
  AddGradient,  // to what it held
  HoldGradient,
  HoldTangent,
  HoldResults,  // of the forward function
};

struct Buffer {
  std::string name;
  Bytes bytes;  // before the call
  std::uint64_t elementBytes = 1;
  int variable = -1;  // the device variable that it is, if it is one
  Duty duty = Duty::StayUnchanged;
  std::vector<Probe> probes;  // together they cover every floating-point member once, but for these:
  std::vector<std::uint32_t>
      hiddenIntegers;  // sorted offsets of floats whose bits are an integer's, or of their adjoints
  Bytes results;       // what all that no probe covers must become, if that is not what it was
};

// Where in an argument a buffer's address goes.
struct Pointer {
  std::uint32_t offset = 0, buffer = 0;
};

struct Value {
  Bytes bytes;
  std::vector<Pointer> pointers;
};

struct Trial {
  std::string title;
  int signature = 0;
  Shape shape{};
  bool isManaged = false;       // host code may touch the buffers
  bool isReproducible = false;  // two runs must give the same bits
  std::vector<Buffer> buffers;
  std::vector<Value> arguments;
};

struct Result {
  std::string error;           // why the call failed, if it did
  std::vector<Bytes> buffers;  // after it
};

class Device {
 public:
  virtual void call(Call& call) = 0;  // and wait for its kernels
  virtual void* allocate(const std::string& name, Size bytes, Size elementBytes, bool isManaged) = 0;
  virtual void* addressOf(const void* standIn) = 0;
  virtual void upload(void* to, const Bytes& from) = 0;
  virtual void download(Bytes& to, const void* from) = 0;
  virtual void freeAll() = 0;
  virtual ~Device() = default;
};

// A trial's buffers on a device, and its arguments pointing to them.
class Placement {
 public:
  Placement(Device& device, const Trial& trial) : device_(device), trial_(trial), values_(trial.arguments) {
    for (const Buffer& buffer : trial.buffers) {
      buffers_.push_back(buffer.variable < 0
                             ? device.allocate(buffer.name, buffer.bytes.size(), buffer.elementBytes, trial.isManaged)
                             : findVariable(buffer.variable));
      device.upload(buffers_.back(), buffer.bytes);
    }
    for (Value& value : values_) {
      for (const Pointer& pointer : value.pointers)
        std::memcpy(&value.bytes[pointer.offset], static_cast<const void*>(&buffers_[pointer.buffer]), sizeof(void*));
      arguments_.push_back(value.bytes.data());
    }
  }
  Placement(const Placement&) = delete;
  Placement& operator=(const Placement&) = delete;
  ~Placement() { device_.freeAll(); }

  void* buffer(Size number) const { return buffers_[number]; }
  Bytes& argument(Size number) { return values_[number].bytes; }

  Call prepare(Action action) const {
    return {action, trial_.signature, trial_.shape, arguments_.data(), nullptr, 0, -1, nullptr, nullptr};
  }

  std::vector<Bytes> download() const {
    std::vector<Bytes> all;
    for (Size i = 0; i < buffers_.size(); ++i)
      device_.download(all.emplace_back(trial_.buffers[i].bytes.size()), buffers_[i]);
    return all;
  }

 private:
  void* findVariable(int variable) {
    Call call = prepare(Action::FindVariable);
    call.variable = variable;
    device_.call(call);
    return device_.addressOf(call.standIn);
  }

  Device& device_;
  const Trial& trial_;
  std::vector<Value> values_;
  std::vector<void*> buffers_, arguments_;
};

enum class Workspace : std::uint8_t { Given, FromPool };

inline Result run(Device& device, const Trial& trial, Workspace workspace) {
  const Placement placement(device, trial);
  Call call = placement.prepare(Action::SizeWorkspace);
  if (workspace == Workspace::Given) device.call(call);
  if (call.workspaceBytes != 0) {
    call.workspace = device.allocate("the workspace", call.workspaceBytes, 1, false);
    device.upload(call.workspace, Bytes(call.workspaceBytes, kPoison));
  }
  call.action = Action::Adjoint;
  device.call(call);
  if (call.error) return {std::string("the launcher fails: ") + call.error, {}};
  return {"", placement.download()};
}

// Why two runs of a trial break a promise that they are the same; empty if they don't.
inline std::string differenceBetween(const Trial& trial, const Result& first, const Result& second) {
  if (!trial.isReproducible || !first.error.empty() || !second.error.empty()) return "";
  for (Size i = 0; i < trial.buffers.size(); ++i)
    if (trial.buffers[i].duty != Duty::None && first.buffers[i] != second.buffers[i])
      return "not reproducible: two runs leave different bits in " + trial.buffers[i].name;
  return "";
}

// How one buffer came out.
struct Verdict {
  std::string failure;              // empty if it passed
  double error = 0, tolerance = 0;  // of its worst probe, relative to that probe's scale
  const Probe* worst = nullptr;
};

inline std::string figure(double value, int digits) {
  char text[32];
  std::snprintf(text, sizeof text, "%.*e", digits - 1, value);
  return text;
}

inline std::string nameAt(const Buffer& buffer, Size offset, Size bytes) {
  const std::string element = buffer.name + "[" + std::to_string(offset / buffer.elementBytes) + "]";
  if (bytes >= buffer.elementBytes) return element;
  return element + " (its member at byte " + std::to_string(offset % buffer.elementBytes) + ")";
}

inline double measure(const Buffer& buffer, const Probe& probe, const Bytes& after) {
  double sum = 0;
  for (const Term& term : probe.terms) {
    const double start = buffer.duty == Duty::AddGradient ? term.real.read(buffer.bytes.data()) : 0;
    sum += term.weight * (term.real.read(after.data()) - start);
  }
  return sum;
}

inline std::string describeMismatch(const Buffer& buffer, const Probe& probe, double actual) {
  const Term& first = probe.terms.front();
  const std::string element = nameAt(buffer, first.real.offset, first.real.size);
  const std::string subject = probe.terms.size() == 1 ? element
                                                      : "a weighted sum of " + element + " and " +
                                                            std::to_string(probe.terms.size() - 1) + " other elements";
  const bool isResult = buffer.duty == Duty::HoldResults;
  return (isResult                           ? "wrong result: "
          : buffer.duty == Duty::HoldTangent ? "wrong tangent: "
                                             : "wrong gradient: ") +
         subject + " gets " + figure(actual / first.weight, 7) +
         (isResult ? ", and the function itself gives " : ", and finite differences give ") +
         figure(probe.expected / first.weight, 7);
}

inline Verdict judgeProbes(const Buffer& buffer, const std::vector<Probe>& probes, const Bytes& after) {
  Verdict verdict;
  double worstShare = -1;
  for (const Probe& probe : probes) {
    if (std::isinf(probe.tolerance)) continue;
    const double actual = measure(buffer, probe, after);
    const double error = std::isnan(actual) ? HUGE_VAL : std::fabs(actual - probe.expected);
    const double share = error == 0 ? 0 : error / probe.tolerance;
    if (share <= worstShare) continue;
    worstShare = share;
    verdict = {share <= 1 ? "" : describeMismatch(buffer, probe, actual), error / probe.scale,
               probe.tolerance / probe.scale, &probe};
  }
  return verdict;
}

inline bool holdsGradient(const Buffer& buffer) {
  return buffer.duty == Duty::AddGradient || buffer.duty == Duty::HoldGradient || buffer.duty == Duty::HoldTangent;
}

inline Verdict judge(const Buffer& buffer, const Bytes& after) {
  if (buffer.duty == Duty::None) return {};
  Verdict verdict = judgeProbes(buffer, buffer.probes, after);
  const Bytes& wanted = buffer.results.empty() ? buffer.bytes : buffer.results;
  Bytes rest = after;
  for (const Probe& probe : buffer.probes)
    for (const Term& term : probe.terms)
      std::memcpy(&rest[term.real.offset], &wanted[term.real.offset], term.real.size);
  if (holdsGradient(buffer))
    for (const std::uint32_t offset : buffer.hiddenIntegers) std::memcpy(&rest[offset], &wanted[offset], sizeof(float));
  const auto changed = static_cast<Size>(std::mismatch(rest.begin(), rest.end(), wanted.begin()).first - rest.begin());
  if (changed == rest.size() || !verdict.failure.empty()) return verdict;
  const std::string element = nameAt(buffer, changed, buffer.elementBytes);
  verdict.failure = buffer.duty == Duty::HoldResults
                        ? "wrong result: " + element + " is not what the function itself makes it"
                        : "the launcher changes " + std::string(buffer.probes.empty() ? "" : "an integer member of ") +
                              element + ", which it must leave as it was";
  return verdict;
}

// One line for people to read.
inline std::string summarise(const Trial& trial, const Buffer& buffer, const Verdict& verdict) {
  return (verdict.failure.empty() ? "ok    " : "FAIL  ") + trial.title + "  " + buffer.name + "  error " +
         figure(verdict.error, 2) + "  tolerance " + figure(verdict.tolerance, 2);
}

}  // namespace adgen_check
