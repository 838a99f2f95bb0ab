// The pretend GPU's memory, apart from threads' own variables.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "executor/device_code.h"
#include "executor/races.h"
#include "executor/wide_halves.h"

namespace adgen::executor {

// Fresh memory is filled with this: NaN as a float or double, -1 as an integer.
constexpr std::byte kPoison{0xff};

struct Object {
  std::vector<std::byte> bytes;
  Space space = Space::Global;
  bool freed = false;
  Label label;
  History history;
  ParkedHalves halves;

  bool contains(std::int64_t offset, std::uint64_t length) const {
    return length <= bytes.size() && static_cast<std::uint64_t>(offset) <= bytes.size() - length;
  }
  void resize(std::uint64_t length) { bytes.assign(length, kPoison); }
};

struct Place {
  Object* object = nullptr;  // null: not device memory
  std::int64_t offset = 0;
};

class Memory {
 public:
  // Objects are numbered in the order they are added.
  Address allocate(std::uint64_t bytes, Label label, Space space = Space::Global);
  // Memory that host and device both reach, by its host address.
  Address allocateForBoth(std::uint64_t bytes, Label label);
  // False unless the address is that of a live allocation.
  bool free(Address address);

  Place find(Address address) {
    if ((address & (kDeviceBit | kLocalBit)) != kDeviceBit) return findByHostAddress(address);
    const std::uint64_t number = objectNumber(address);
    return {number < objects_.size() ? objects_[number].get() : nullptr, offsetOf(address)};
  }

  // The bytes from `address` to the end of its object.
  std::span<std::byte> from(Address address);

  const std::vector<std::unique_ptr<Object>>& objects() const { return objects_; }

 private:
  Place findByHostAddress(Address address);

  std::vector<std::unique_ptr<Object>> objects_;
  std::map<Address, Object*> byHostAddress_;
};

// "x[7]", or "byte 30 of 'x'".
std::string describe(const Label& label, std::int64_t offset);

}  // namespace adgen::executor
