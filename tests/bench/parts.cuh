// The parts of one kernel's benchmark. Each prints its figures as lines of a key, a tab and a value.
// Include it after a generated header, which declares adgen::Launch.
#pragma once

#include <cstdio>
#include <map>

#include "measure.cuh"

// The runtime exports these two, but their header is a package of its own, which small toolkits lack.
extern "C" cudaError_t cudaProfilerStart();
extern "C" cudaError_t cudaProfilerStop();

namespace bench {

constexpr double kTolerance = 1e-3;

// A generated launcher with its arguments.
struct Adjoint {
  size_t workspaceBytes = 0;
  std::function<void(void* workspace)> call;

  Work pooled() const {
    return [call = call] { call(nullptr); };
  }

  Work withWorkspace() const {
    const std::shared_ptr<char> workspace = allocate<char>(workspaceBytes);
    return [call = call, workspace] { call(workspace.get()); };
  }
};

inline void requireLaunch(cudaError_t status) {
  if (status != cudaSuccess) require(status, std::string("launching adgen's code: ") + adgen::last_error());
}

template <typename Launcher, typename Sizer, typename... Arguments>
Adjoint adjointOf(const adgen::Launch& shape, Launcher launcher, Sizer sizer, Arguments... arguments) {
  const size_t bytes = sizer(shape, arguments...);
  const auto call = [=](void* workspace) {
    adgen::Launch launch = shape;
    launch.workspace = workspace;
    launch.workspace_bytes = workspace ? bytes : 0;
    requireLaunch(launcher(launch, arguments...));
  };
  return {bytes, call};
}

// A kernel at one size.
struct Subject {
  Arrays arrays;
  std::vector<Array*> gradients;  // the adjoints of `in` parameters
  std::vector<Array*> outputs;
  std::vector<Array*> ofInputs, ofOutputs;  // adjoints, which serve as tangents too; an `inout` array's is in both
  bool hasBaseline = false;
  Work forward;
  Work reference;  // the baseline, or else the adjoint without fast paths
  Adjoint adjoint;
  Adjoint overwriting;   // with `overwrite` and `saved`; it may be missing
  Adjoint reproducible;  // likewise
  // A value's tangent is passed by value, so this reads it from its array. It may be missing.
  std::function<Adjoint()> bindTangent;

  Work refill() const {
    return [this] { fillAll(arrays); };
  }
};

using Sizes = std::map<std::string, Subject (*)()>;

inline void print(const std::string& key, double value) {
  std::printf("%s\t%.12g\n", key.c_str(), value);
  std::fflush(stdout);
}

inline bool printError(const std::string& part, double error, const std::string& where) {
  print(part + ".error", error);
  const bool agrees = error <= kTolerance;
  if (!agrees) std::printf("%s.failure\tWRONG in %s, by %.0e\n", part.c_str(), where.c_str(), error);
  return agrees;
}

inline void printTime(const std::string& key, const Subject& subject, const Work& work) {
  fillAll(subject.arrays);
  print(key, medianMilliseconds(work));
}

inline bool checkAndTime(const std::string& part, const Subject& subject) {
  const Work adjoint = subject.adjoint.withWorkspace();
  print(part + ".workspace_bytes", subject.adjoint.workspaceBytes);
  const Mismatch mismatch = compare(subject.arrays, subject.refill(), subject.reference, adjoint);
  const bool agrees = printError(part, mismatch.error, mismatch.array);
  printTime(part + ".forward_ms", subject, subject.forward);
  if (subject.hasBaseline) printTime(part + ".baseline_ms", subject, subject.reference);
  printTime(part + ".adgen_ms", subject, adjoint);
  return agrees;
}

// The checked runs are also the timed ones. The arrays are compared as one, since a long loop can damp some of the
// gradients to nothing.
inline bool checkAndTimeOnce(const std::string& part, const Subject& subject) {
  const auto timed = [&](const std::string& key, const Work& work) -> Work {
    return [=] {
      require(cudaDeviceSynchronize(), "filling");
      print(key, microsecondsOnHost([&] { runToEnd(work, "timing"); }) / 1000);
    };
  };
  print(part + ".workspace_bytes", subject.adjoint.workspaceBytes);
  const Mismatch mismatch = compare(subject.arrays, subject.refill(), timed(part + ".baseline_ms", subject.reference),
                                    timed(part + ".adgen_ms", subject.adjoint.withWorkspace()));
  return printError(part, mismatch.overall, "the gradient");
}

// The reference adds to zeros, and the adjoint must overwrite noise.
inline bool checkAndTimeOverwriting(const std::string& part, const Subject& subject) {
  if (!subject.overwriting.call) return true;
  const Work adjoint = subject.overwriting.withWorkspace();
  const Work prepare = [&] {
    fillAll(subject.arrays);
    subject.forward();
    for (Array* gradient : subject.gradients) gradient->clear();
  };
  const Mismatch mismatch = compare(subject.arrays, prepare, subject.reference, [&] {
    for (Array* gradient : subject.gradients) gradient->fill();
    adjoint();
  });
  const bool agrees = printError(part, mismatch.error, mismatch.array);
  prepare();
  print(part + ".adgen_ms", medianMilliseconds(adjoint));
  return agrees;
}

// Besides agreeing with the reference, its runs must not differ at all. Those of the default adjoint may.
inline bool checkAndTimeReproducible(const std::string& part, const Subject& subject) {
  constexpr int kRepeats = 5;
  const Work adjoint = subject.reproducible.withWorkspace(), usual = subject.adjoint.withWorkspace();
  const auto spreadOf = [&](const Work& work) {
    double spread = 0;
    for (int repeat = 0; repeat < kRepeats; ++repeat)
      spread += compare(subject.arrays, subject.refill(), work, work).error;
    return spread / kRepeats;
  };
  const Mismatch mismatch = compare(subject.arrays, subject.refill(), subject.reference, adjoint);
  const double spread = spreadOf(adjoint);
  if (spread != 0) std::printf("%s.runs.failure\tdiffer by %.0e\n", part.c_str(), spread);
  print(part + ".spread", spread);
  print(part + ".default_spread", spreadOf(usual));
  print(part + ".workspace_bytes", subject.reproducible.workspaceBytes);
  printTime(part + ".default_ms", subject, usual);
  printTime(part + ".adgen_ms", subject, adjoint);
  return printError(part, mismatch.error, mismatch.array) && spread == 0;
}

// Tests w . (J v) = (J^T w) . v for random w and v, with v in one input at a time. The difference is set against the
// norm of the left side's terms, so it is about the tangent's relative error, however much those terms cancel.
inline Mismatch compareDotProducts(const Subject& subject) {
  fillAll(subject.arrays);
  for (Array* direction : subject.ofInputs) direction->keepAsReference();
  for (Array* seed : subject.ofOutputs) seed->keepAsReference();
  for (Array* gradient : subject.gradients) gradient->clear();
  runToEnd(subject.reference, "running the reference");
  std::vector<double> expected;
  for (const Array* gradient : subject.ofInputs) expected.push_back(gradient->productsWithReference().terms);

  Mismatch mismatch;
  for (size_t i = 0; i < expected.size(); ++i) {
    fillAll(subject.arrays);
    for (Array* tangent : subject.ofInputs) tangent->clear();
    for (Array* tangent : subject.ofOutputs) tangent->clear();
    subject.ofInputs[i]->fill();
    runToEnd(subject.bindTangent().withWorkspace(), "running the tangent");
    Sums total;
    for (const Array* tangent : subject.ofOutputs) {
      const Sums sums = tangent->productsWithReference();
      total = {total.terms + sums.terms, total.squares + sums.squares};
    }
    const double error = std::abs(total.terms - expected[i]) / std::sqrt(total.squares);
    if (std::isnan(error) || error > mismatch.error) mismatch = {error, subject.ofInputs[i]->name()};
  }
  return mismatch;
}

inline bool checkTangent(const std::string& part, const Subject& subject) {
  const Mismatch products = compareDotProducts(subject);
  const Mismatch outputs =
      compare(subject.outputs, subject.refill(), subject.forward, subject.bindTangent().withWorkspace());
  const bool agrees = printError(part, products.error, "the dot product for " + products.array);
  return printError(part + ".outputs", outputs.error, outputs.array) && agrees;
}

inline bool checkAndTimeTangent(const std::string& part, const Subject& subject) {
  if (!subject.bindTangent) return true;
  const bool agrees = checkTangent(part, subject);
  fillAll(subject.arrays);
  const Adjoint tangent = subject.bindTangent();
  print(part + ".workspace_bytes", tangent.workspaceBytes);
  printTime(part + ".forward_ms", subject, subject.forward);
  printTime(part + ".adgen_ms", subject, tangent.withWorkspace());
  return agrees;
}

// The default pool gives its memory back at a synchronisation, so the call after one can cost far more than the rest.
inline bool timeLauncher(const std::string& part, const Subject& subject) {
  const Work given = subject.adjoint.withWorkspace(), pooled = subject.adjoint.pooled();
  fillAll(subject.arrays);
  const int repeats = affordableRepeats(given);
  print(part + ".given_us", medianCallMicroseconds(given, repeats, false));
  print(part + ".pool_us", medianCallMicroseconds(pooled, repeats, false));
  print(part + ".pool_after_sync_us", medianCallMicroseconds(pooled, std::min(repeats, 7), true));
  return true;
}

// The forward kernel comes last, because it may change the adjoints' inputs.
inline bool runOnceForProfiler(const std::string&, const Subject& subject) {
  const Work adjoint = subject.adjoint.withWorkspace();
  runToEnd(subject.refill(), "filling");
  require(cudaProfilerStart(), "starting the profiler");
  runToEnd(adjoint, "running the adjoint");
  if (subject.hasBaseline) runToEnd(subject.reference, "running the baseline");
  runToEnd(subject.forward, "running the forward kernel");
  require(cudaProfilerStop(), "stopping the profiler");
  return true;
}

struct Part {
  const char* name;
  const char* size;
  bool (*run)(const std::string& name, const Subject& subject);
};

// Those of one size are adjacent, and share its arrays.
constexpr Part kParts[] = {
    {"full", "full", checkAndTime},           {"overwrite", "full", checkAndTimeOverwriting},
    {"host", "full", timeLauncher},           {"profile", "full", runOnceForProfiler},
    {"tangent", "full", checkAndTimeTangent}, {"reproducible", "full", checkAndTimeReproducible},
    {"tenth", "tenth", checkAndTime},         {"long", "long", checkAndTimeOnce},
};

// Returns the program's exit status. A part is left out if the kernel lacks its size.
inline int runParts(const Sizes& sizes, const std::vector<std::string>& chosen) {
  bool passed = true;
  Subject subject;
  std::string size;
  for (const Part& part : kParts) {
    if (std::count(chosen.begin(), chosen.end(), part.name) == 0 || sizes.count(part.size) == 0) continue;
    try {
      if (size != part.size) subject = sizes.at(size = part.size)();
      passed &= part.run(part.name, subject);
    } catch (const std::exception& error) {
      std::printf("%s.failure\t%s\n", part.name, error.what());
      return 1;
    }
  }
  return passed ? 0 : 1;
}

}  // namespace bench
