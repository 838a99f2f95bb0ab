// A thread's own variables, and what is reported about its accesses to any memory.
#include <cstring>

#include "executor/machine.h"

namespace adgen::executor {
namespace {

constexpr std::uint64_t kMaxLocalBytes = 512 << 10;  // CUDA's limit for a thread

std::string verb(AccessKind kind) {
  return kind == AccessKind::Read ? "reads" : kind == AccessKind::Write ? "writes" : "atomically updates";
}

std::string describeSize(const Label& label, std::uint64_t bytes) {
  if (label.elementBytes <= 1) return std::to_string(bytes) + " bytes";
  return std::to_string(bytes / label.elementBytes) + (bytes / label.elementBytes == 1 ? " element" : " elements");
}

}  // namespace

std::uint32_t Machine::enterFunction(std::uint32_t site) {
  if (worker_->fiber.stackLeft() < Fiber::kStackBytes / 4) fail(site, "overflows its stack", "recurse less deeply");
  countTrip(site);
  return worker_->liveLocals;
}

Address Machine::addLocal(std::uint64_t bytes, std::uint32_t site) {
  if (bytes > kMaxLocalBytes)
    fail(site, "needs " + std::to_string(bytes) + " bytes for " + quote(this->site(site).local.name),
         "make it smaller: a thread has at most 512 KB of local memory");
  const std::uint32_t number = worker_->liveLocals++;
  if (number == worker_->locals.size()) {
    worker_->locals.push_back({.space = Space::Local});
    worker_->localSites.emplace_back();
  }
  worker_->locals[number].resize(bytes);
  worker_->localSites[number] = site;
  return addressOf(number) | kLocalBit;
}

Space Machine::spaceOf(Address address) {
  const Place place = find(address);
  return place.object ? place.object->space : Space::Global;
}

void Machine::watch(Place place, std::uint64_t bytes, AccessKind kind, std::uint32_t site, const void* value) {
  Object& object = *place.object;
  if (this->site(site).mayRace) return;
  if (object.space == Space::Constant) {
    if (kind != AccessKind::Read)
      fail(site, verb(kind) + " " + describe(object.label, place.offset) + ", which is constant", "write elsewhere");
    return;
  }
  const bool changesNothing = value && std::memcmp(value, &object.bytes[place.offset], bytes) == 0;
  const History::Visit visit{timeline_.stamp(thread_, site), kind, object.space, changesNothing};
  if (const auto conflict = object.history.visit(timeline_, visit, place.offset, bytes, object.bytes.size()))
    failRace(place, kind, site, *conflict);
  if (object.space == Space::Shared && kind != AccessKind::Write &&
      !object.history.isWritten(timeline_, place.offset, bytes))
    fail(site, verb(kind) + " " + describe(object.label, place.offset) + ", shared memory that is still unwritten",
         "shared memory starts with anything in it: write it first, with a barrier before other threads read it");
}

void Machine::failRace(Place place, AccessKind kind, std::uint32_t where, const Conflict& conflict) const {
  const std::string other = nameThread(conflict.earlier.thread, blockAt(timeline_.blockOf(conflict.earlier)));
  fail(where,
       verb(kind) + " " + describe(place.object->label, place.offset) + " in a race with " + other + ", which " +
           verb(conflict.kind) + " it at " + citation(site(conflict.earlier.site).location),
       timeline_.inThisBlock(conflict.earlier) ? "make both accesses atomic, or put a barrier between them"
                                               : "make both accesses atomic: nothing orders the blocks of a launch");
}

void Machine::failAccess(Address address, std::uint64_t bytes, std::uint32_t alignment, AccessKind kind,
                         std::uint32_t where) {
  const Place place = find(address);
  if (!place.object)
    fail(where, verb(kind) + (address < kOffsetOrigin ? " through a null pointer" : " outside device memory"),
         "pass it memory from cudaMalloc, and test a pointer that may be null before it is used");
  const Label& label =
      address & kLocalBit ? site(worker_->localSites[objectNumber(address)]).local : place.object->label;
  const std::string action = verb(kind) + " " + describe(label, place.offset);
  if (place.object->freed) fail(where, action + " after it was freed", "free it after its last use");
  if (!place.object->contains(place.offset, bytes))
    fail(where,
         action + " out of bounds: " + quote(label.name) + " has " + describeSize(label, place.object->bytes.size()),
         "correct the index, or the size given for the array");
  fail(where, action + " at a misaligned address",
       "align it to " + std::to_string(alignment) + " bytes, or access the scalars one by one");
}

}  // namespace adgen::executor
