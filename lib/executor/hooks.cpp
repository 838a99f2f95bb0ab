// The calls from device code into the machine.
#include <cstring>

#include "executor/machine.h"
#include "executor/symbols.h"

namespace adgen::executor {
namespace {

using SiteNumber = std::uint32_t;

// No exception may reach compiled code: a fault ends the thread where it stands.
template <class Action>
auto guarded(Action action) {
  Machine& machine = Machine::running();
  try {
    return action(machine);
  } catch (Fault& fault) {
    machine.recordFault(std::move(fault.diagnostic));
  }
  machine.endThread();
}

void* load(Address address, SiteNumber number) {
  return guarded([&](Machine& machine) {
    const Site& site = machine.site(number);
    return machine.access(address, site.bytes, site.alignment, site.atomic ? AccessKind::Atomic : AccessKind::Read,
                          number);
  });
}

void* store(Address address, const void* value, SiteNumber number) {
  return guarded([&](Machine& machine) {
    const Site& site = machine.site(number);
    if (site.atomic) return machine.access(address, site.bytes, site.alignment, AccessKind::Atomic, number);
    return machine.access(address, site.bytes, site.alignment, AccessKind::Write, number, value);
  });
}

void copyBytes(Address to, Address from, std::uint64_t bytes, SiteNumber number) {
  if (bytes == 0) return;
  guarded([&](Machine& machine) {
    const Site& site = machine.site(number);
    const std::byte* source = machine.access(from, bytes, site.sourceAlignment, AccessKind::Read, number);
    std::memmove(machine.access(to, bytes, site.alignment, AccessKind::Write, number, source), source, bytes);
  });
}

void fillBytes(Address to, std::uint32_t byte, std::uint64_t bytes, SiteNumber number) {
  if (bytes == 0) return;
  guarded([&](Machine& machine) {
    std::byte* target = machine.access(to, bytes, machine.site(number).alignment, AccessKind::Write, number);
    std::memset(target, static_cast<int>(byte), bytes);
  });
}

std::uint32_t enter(SiteNumber site) {
  return guarded([&](Machine& machine) { return machine.enterFunction(site); });
}

void leave(std::uint32_t locals) { Machine::running().leaveFunction(locals); }

Address addLocal(std::uint64_t bytes, SiteNumber site) {
  return guarded([&](Machine& machine) { return machine.addLocal(bytes, site); });
}

void countTrip(SiteNumber site) {
  guarded([&](Machine& machine) { machine.countTrip(site); });
}

void stop(SiteNumber site) {
  guarded([&](Machine& machine) {
    const std::string reason = std::exchange(machine.reasonToStop, {});
    machine.fail(site, machine.site(site).action + (reason.empty() ? "" : ", because " + reason),
                 machine.site(site).remedy);
  });
}

std::uint32_t readRegister(std::uint32_t which) { return Machine::running().readRegister(which); }

std::uint32_t spaceOf(Address address) { return static_cast<std::uint32_t>(Machine::running().spaceOf(address)); }

std::uint32_t barrier(std::uint32_t op, std::uint32_t predicate, std::uint32_t aligned, SiteNumber site) {
  return Machine::running().barrier(static_cast<BarrierOp>(op), predicate != 0, aligned != 0, site);
}

std::uint64_t meetWarp(std::uint32_t op, std::uint32_t mask, std::uint64_t value, std::uint32_t source,
                       std::uint32_t clamp, SiteNumber site) {
  return guarded(
      [&](Machine& machine) { return machine.meetWarp({static_cast<WarpOp>(op), mask, value, source, clamp}, site); });
}

std::uint64_t meetWave(std::uint32_t isBallot, std::uint32_t value, std::uint32_t source) {
  return Machine::running().meetWave(isBallot != 0, value, source);
}

std::uint64_t readClock() { return ++Machine::running().steps; }

std::string textAt(Machine& machine, Address address) {
  const std::span<const std::byte> bytes = machine.memory.from(address);
  return llvm::StringRef(reinterpret_cast<const char*>(bytes.data()), bytes.size()).split('\0').first.str();
}

void countPrint() { ++Machine::running().prints; }

void noteReason(Address why, Address name) {
  Machine& machine = Machine::running();
  machine.reasonToStop = textAt(machine, why) + textAt(machine, name);
}

std::uint32_t box(double value, SiteNumber site) {
  return guarded([&](Machine& machine) { return machine.box(value, site); });
}

double unbox(std::uint32_t bits) { return Machine::running().wideFloats.unbox(bits); }

std::uint32_t roundHalfBits(double value, std::uint32_t format, std::uint32_t mode, SiteNumber site) {
  return guarded([&](Machine& machine) {
    return machine.roundToHalf(value, static_cast<HalfFormat>(format), static_cast<llvm::RoundingMode>(mode), site);
  });
}

double widenHalfBits(std::uint32_t bits, std::uint32_t format) {
  return Machine::running().wideHalves.widen(bits, static_cast<HalfFormat>(format));
}

}  // namespace

std::vector<Symbol> hookSymbols() {
  return {{"adgen.load", load},           {"adgen.store", store},
          {"adgen.copy", copyBytes},      {"adgen.fill", fillBytes},
          {"adgen.enter", enter},         {"adgen.leave", leave},
          {"adgen.local", addLocal},      {"adgen.trip", countTrip},
          {"adgen.stop", stop},           {"adgen.register", readRegister},
          {"adgen.space", spaceOf},       {"adgen.barrier", barrier},
          {"adgen.warp", meetWarp},       {"adgen.clock", readClock},
          {"adgen.print", countPrint},    {"adgen.box", box},
          {"adgen.unbox", unbox},         {"adgen.fns", findNthSet},
          {"adgen.round", roundHalfBits}, {"adgen.widen", widenHalfBits},
          {"adgen.wave", meetWave},       {"adgen.reason", noteReason}};
}

}  // namespace adgen::executor
