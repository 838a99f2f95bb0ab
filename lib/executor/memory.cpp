#include "executor/memory.h"

#include <llvm/Support/MathExtras.h>

namespace adgen::executor {

Address Memory::allocate(std::uint64_t bytes, Label label, Space space) {
  objects_.push_back(std::make_unique<Object>(Object{.space = space, .label = std::move(label)}));
  objects_.back()->resize(bytes);
  return addressOf(objects_.size() - 1);
}

Address Memory::allocateForBoth(std::uint64_t bytes, Label label) {
  allocate(bytes, std::move(label));
  const auto address = reinterpret_cast<Address>(objects_.back()->bytes.data());
  byHostAddress_[address] = objects_.back().get();
  return address;
}

bool Memory::free(Address address) {
  const Place place = find(address);
  if (!place.object || place.offset != 0 || place.object->freed) return false;
  *place.object = {.freed = true, .label = place.object->label};
  byHostAddress_.erase(address);
  return true;
}

Place Memory::findByHostAddress(Address address) {
  auto next = byHostAddress_.upper_bound(address);
  if (next == byHostAddress_.begin()) return {};
  const auto [start, object] = *--next;
  if (address - start > object->bytes.size()) return {};
  return {object, static_cast<std::int64_t>(address - start)};
}

std::span<std::byte> Memory::from(Address address) {
  const Place place = find(address);
  if (!place.object || !place.object->contains(place.offset, 0)) return {};
  return std::span(place.object->bytes).subspan(place.offset);
}

std::string describe(const Label& label, std::int64_t offset) {
  if (label.elementBytes <= 1) return "byte " + std::to_string(offset) + " of " + quote(label.name);
  const std::int64_t element = llvm::divideFloorSigned(offset, static_cast<std::int64_t>(label.elementBytes));
  return label.name + "[" + std::to_string(element) + "]";
}

}  // namespace adgen::executor
