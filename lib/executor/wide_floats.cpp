#include "executor/wide_floats.h"

#include <bit>
#include <cmath>
#include <cstring>

namespace adgen::executor {
namespace {

constexpr std::uint32_t kSign = 0x80000000;
constexpr std::uint32_t kFirstBox = 0x7f800001;

}  // namespace

std::optional<std::uint32_t> WideFloats::box(double value) {
  const auto narrow = static_cast<float>(value);
  if (narrow == value || std::isnan(value)) return std::bit_cast<std::uint32_t>(narrow);
  auto entry = static_cast<std::uint32_t>(values_.size());
  if (entry < kCapacity) {
    values_.push_back(std::fabs(value));
  } else {
    if (free_.empty()) return std::nullopt;
    entry = free_.back();
    free_.pop_back();
    values_[entry] = std::fabs(value);
  }
  return (kFirstBox + entry) | (std::signbit(value) ? kSign : 0);
}

std::optional<std::uint32_t> WideFloats::entryOf(std::uint32_t bits) const {
  const std::uint32_t entry = (bits & ~kSign) - kFirstBox;
  return entry < values_.size() ? std::optional(entry) : std::nullopt;
}

double WideFloats::unbox(std::uint32_t bits) const {
  const std::optional<std::uint32_t> entry = entryOf(bits);
  if (!entry) return std::bit_cast<float>(bits);
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(values_[*entry]) | std::uint64_t{bits & kSign} << 32);
}

void WideFloats::clear() {
  values_.clear();
  free_.clear();
  kept_ = 0;
}

// Stacks hold stale and uninitialised words, which at worst keep a dead entry.
[[gnu::no_sanitize_address]] void WideFloats::mark(std::span<const std::byte> bytes) {
  marked_.resize(values_.size());
  for (std::size_t at = 0; at + sizeof(std::uint32_t) <= bytes.size(); at += sizeof(std::uint32_t)) {
    std::uint32_t bits = 0;
    std::memcpy(&bits, &bytes[at], sizeof bits);
    if (const std::optional<std::uint32_t> entry = entryOf(bits)) marked_[*entry] = true;
  }
}

void WideFloats::sweep() {
  marked_.resize(values_.size());
  free_.clear();
  for (std::size_t entry = kept_; entry < values_.size(); ++entry)
    if (!marked_[entry]) free_.push_back(entry);
  marked_.clear();
}

}  // namespace adgen::executor
