// Trials and results as bytes, for a machine of the same byte order.
#pragma once

#include <stdexcept>
#include <type_traits>

#include "trial.h"

namespace adgen_check {

// The members that are stored, for each struct that isn't stored whole.
template <class T, class Visit>
void eachMember(T& item, Visit visit) {
  using Item = std::remove_const_t<T>;
  if constexpr (std::is_same_v<Item, Term>) visit(item.real.offset, item.real.size, item.real.isBFloat, item.weight);
  if constexpr (std::is_same_v<Item, Probe>) visit(item.terms, item.expected, item.tolerance, item.scale);
  if constexpr (std::is_same_v<Item, Buffer>)
    visit(item.name, item.bytes, item.elementBytes, item.variable, item.duty, item.probes, item.hiddenIntegers,
          item.results);
  if constexpr (std::is_same_v<Item, Value>) visit(item.bytes, item.pointers);
  if constexpr (std::is_same_v<Item, Trial>)
    visit(item.title, item.signature, item.shape, item.isManaged, item.isReproducible, item.buffers, item.arguments);
  if constexpr (std::is_same_v<Item, Result>) visit(item.error, item.buffers);
}

// Padding would make equal trials differ.
template <class T>
constexpr bool kStoredWhole = std::is_arithmetic_v<T> || std::has_unique_object_representations_v<T>;

template <class T, class = void>
constexpr bool kIsSequence = false;
template <class T>
constexpr bool kIsSequence<T, std::void_t<typename T::value_type>> = true;

template <class T>
void pack(std::string& out, const T& item) {
  if constexpr (kIsSequence<T>) {
    pack(out, static_cast<std::uint64_t>(item.size()));
    for (const auto& element : item) pack(out, element);
  } else if constexpr (kStoredWhole<T>) {
    out.append(reinterpret_cast<const char*>(&item), sizeof item);
  } else {
    eachMember(item, [&](const auto&... members) { (pack(out, members), ...); });
  }
}

// Consumes the front of `in`. Throws if it is cut short.
template <class T>
void unpack(std::string_view& in, T& item) {
  const auto need = [&](std::uint64_t bytes) {
    if (bytes > in.size()) throw std::runtime_error("the data file is cut short; write the folder again with --export");
  };
  if constexpr (kIsSequence<T>) {
    std::uint64_t size = 0;
    unpack(in, size);
    need(size);
    item.resize(size);
    for (auto& element : item) unpack(in, element);
  } else if constexpr (kStoredWhole<T>) {
    need(sizeof item);
    std::memcpy(&item, in.data(), sizeof item);
    in.remove_prefix(sizeof item);
  } else {
    eachMember(item, [&](auto&... members) { (unpack(in, members), ...); });
  }
}

}  // namespace adgen_check
