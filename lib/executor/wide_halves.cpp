#include "executor/wide_halves.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Endian.h>

#include <cmath>

namespace adgen::executor {
namespace {

using llvm::support::endian::read16le;
using llvm::support::endian::write16le;

constexpr std::uint16_t kHalfSign = 0x8000, kMagnitude = 0x7fff;
constexpr std::uint16_t kHalfNan = 0x7fff;  // the one that a GPU makes

const llvm::fltSemantics& semanticsOf(HalfFormat format) {
  return format == HalfFormat::Half ? llvm::APFloat::IEEEhalf() : llvm::APFloat::BFloat();
}

std::uint16_t encode(double value, HalfFormat format, llvm::RoundingMode mode) {
  if (std::isnan(value)) return kHalfNan;
  llvm::APFloat number(value);
  bool inexact = false;
  number.convert(semanticsOf(format), mode, &inexact);
  return number.bitcastToAPInt().getZExtValue();
}

double decode(std::uint16_t bits, HalfFormat format) {
  return llvm::APFloat(semanticsOf(format), llvm::APInt(16, bits)).convertToDouble();
}

}  // namespace

void WideHalves::begin(Mode mode) {
  mode_ = mode;
  if (mode == Mode::Record) {
    formats_.reset();
    trails_.clear();
    numbers_.reset();
  }
  if (mode == Mode::Replay)
    for (auto& [key, trail] : trails_) trail.replayed = 0;
  inUse_.reset();
  kept_.reset();
  next_ = 0;
}

// Round numbers are spared too, for the constants of branches that the recorded run didn't take.
bool WideHalves::mayBeHandle(std::uint16_t magnitude) const {
  return mode_ == Mode::Replay && magnitude < kHandles && magnitude % 16 != 0 && !numbers_[magnitude];
}

void WideHalves::noteNumber(std::uint16_t bits) {
  if (mode_ == Mode::Record && (bits & kMagnitude) < kHandles) numbers_.set(bits & kMagnitude);
}

std::optional<double> WideHalves::valueOfHandle(std::uint16_t bits) const {
  const std::uint16_t magnitude = bits & kMagnitude;
  if (magnitude >= kHandles || !inUse_[magnitude]) return std::nullopt;
  return bits & kHalfSign ? -values_[magnitude] : values_[magnitude];
}

double WideHalves::widen(std::uint16_t bits, HalfFormat format) {
  noteNumber(bits);
  const std::optional<double> value = valueOfHandle(bits);
  return value ? *value : decode(bits, format);
}

double WideHalves::round(double value, HalfFormat format, llvm::RoundingMode mode, std::uint64_t thread,
                         std::uint32_t site) {
  if (mode_ == Mode::Replay) {
    const auto found = trails_.find({thread, site});
    if (found == trails_.end() || found->second.replayed == found->second.additions.size()) return value;
    return value + found->second.additions[found->second.replayed++];
  }
  const double rounded = decode(encode(value, format, mode), format);
  if (mode_ == Mode::Round) return rounded;
  formats_.set(static_cast<unsigned>(format));
  trails_[{thread, site}].additions.push_back(std::isfinite(value) ? rounded - value : 0);
  return rounded;
}

std::optional<std::uint16_t> WideHalves::box(double value, HalfFormat format) {
  if (static_cast<float>(value) == value || std::isnan(value)) {
    const std::uint16_t bits = encode(value, format, llvm::RoundingMode::NearestTiesToEven);
    noteNumber(bits);
    if (mode_ != Mode::Replay || bits == kHalfNan || (decode(bits, format) == value && !mayBeHandle(bits & kMagnitude)))
      return bits;
  }
  return newHandle(value);
}

std::optional<std::uint16_t> WideHalves::newHandle(double value) {
  while (next_ < kHandles && (!mayBeHandle(next_) || inUse_[next_])) ++next_;
  if (next_ == kHandles) return std::nullopt;
  inUse_.set(next_);
  values_[next_] = std::fabs(value);
  return next_ | (std::signbit(value) ? kHalfSign : 0);
}

void WideHalves::park(std::span<std::byte> array, ParkedHalves& parked) const {
  parked.values.resize(parked.offsets.size());
  for (const auto [offset, slot] : llvm::zip_equal(parked.offsets, parked.values)) {
    const std::optional<double> value = valueOfHandle(read16le(&array[offset]));
    if (!value) continue;
    slot = *value;
    write16le(&array[offset], ParkedHalves::kMarker);
  }
}

bool WideHalves::unpark(std::span<std::byte> array, const ParkedHalves& parked, std::uint64_t begin,
                        std::uint64_t end) {
  for (auto at = llvm::lower_bound(parked.offsets, begin); at != parked.offsets.end() && *at < end; ++at) {
    if (read16le(&array[*at]) != ParkedHalves::kMarker) continue;
    const std::optional<std::uint16_t> handle = newHandle(parked.values[at - parked.offsets.begin()]);
    if (!handle) return false;
    write16le(&array[*at], *handle);
  }
  return true;
}

double WideHalves::read(std::span<const std::byte> array, const ParkedHalves& parked, std::uint32_t offset,
                        HalfFormat format) {
  const std::uint16_t bits = read16le(&array[offset]);
  if (bits != ParkedHalves::kMarker || parked.values.empty()) return widen(bits, format);
  return parked.values[llvm::lower_bound(parked.offsets, offset) - parked.offsets.begin()];
}

void WideHalves::keep() { kept_ = inUse_; }

[[gnu::no_sanitize_address]] void WideHalves::mark(std::span<const std::byte> bytes) {
  for (std::size_t at = 0; at + sizeof(std::uint16_t) <= bytes.size(); at += sizeof(std::uint16_t)) {
    const std::uint16_t bits = read16le(&bytes[at]);
    if ((bits & kMagnitude) < kHandles) marked_.set(bits & kMagnitude);
  }
}

void WideHalves::sweep() {
  inUse_ &= marked_ | kept_;
  marked_.reset();
  next_ = 0;
}

}  // namespace adgen::executor
