// The functions of adgen's own that compiled code calls, by the names it knows them by.
#pragma once

#include <string>
#include <vector>

namespace adgen::executor {

struct Symbol {
  template <class Function>
  Symbol(std::string name, Function* function) : name(std::move(name)), address(reinterpret_cast<void*>(function)) {}

  std::string name;
  void* address;
};

std::vector<Symbol> hookSymbols();     // for the calls that the passes insert
std::vector<Symbol> mathSymbols();     // for templates/check/libdevice.cuh
std::vector<Symbol> runtimeSymbols();  // CUDA's runtime API, for host code

}  // namespace adgen::executor
