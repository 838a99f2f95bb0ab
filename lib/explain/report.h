// What `adgen explain` says of a derivative. All of it is read from the planned kernels, so none can disagree with
// them.
#pragma once

#include <string>
#include <vector>

#include "tree/kernel.h"
#include "tree/runtime_calls.h"

namespace adgen::explain {

struct VariableReport {
  Location location;
  std::string name;
  bool isActive = false;
  std::string why, value;
};

struct TapeReport {
  Location loop;
  std::string name, place, slots, why;
};

// A change to an adjoint in memory, or any other atomic.
struct AccessReport {
  Location location;
  std::string element, operation;  // "d_x[i]", runtime::kAtomicAdd
  bool isAtomic = false;
  std::string why;
};

struct PieceReport {
  std::string name, bytes, why;  // `bytes` is a C++ expression
};

struct Advice {
  Location location;
  std::string text;
};

struct PathReport {
  std::string name, when;
  std::vector<std::string> methods;
  std::vector<VariableReport> variables;
  std::vector<TapeReport> tapes;
  std::vector<AccessReport> accesses;
  std::vector<PieceReport> pieces;
  std::string workspace;
  std::vector<Advice> advice;

  void advise(const Location& location, const std::string& text);
};

struct Report {
  Signature signature;
  std::vector<PathReport> paths;
  std::vector<Report> launches;  // of a host function
};

std::vector<Report> reportOn(const AdjointModule& module);

// Adds the pieces of the kernel's workspace, and their sum.
void addWorkspace(const AdjointKernel& kernel, const Location& function, PathReport& report);
// An expression that the launcher evaluates.
std::string inLauncher(const Expr& expr);

std::string asText(const std::vector<Report>& reports);
std::string asJson(const std::vector<Report>& reports);

}  // namespace adgen::explain
