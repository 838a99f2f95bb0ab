// Checks one adjoint against its baseline, times both and the forward kernel, and prints a row of the table.
#pragma once

#include <algorithm>
#include <cstdio>
#include <functional>
#include <string>
#include <vector>

#include "arrays.cuh"

// The runtime exports these two, but their header is a package of its own, which small toolkits lack.
extern "C" cudaError_t cudaProfilerStart();
extern "C" cudaError_t cudaProfilerStop();

namespace bench {

constexpr double kTolerance = 1e-3;
constexpr int kMostRepeats = 31;
constexpr int kFewestRepeats = 3;
constexpr float kBudgetMilliseconds = 500;

// Enqueues work on the default stream, and throws if it can't.
using Work = std::function<void()>;

struct Subject {
  const char* name;
  const Arrays& arrays;
  size_t workspaceBytes;
  Work forward, baseline, adjoint;
};

struct Mismatch {
  double error = 0;
  std::string array;
};

inline void runToEnd(const Work& work, const char* what) {
  work();
  require(cudaDeviceSynchronize(), what);
}

// Each array's error is relative to how far the baseline moved it, so random starting values hide nothing, and an
// array that the baseline leaves alone must not change at all.
inline Mismatch compareWithBaseline(const Subject& subject) {
  fillAll(subject.arrays);
  runToEnd(subject.baseline, "running the baseline");
  std::vector<double> moved;
  for (const auto& array : subject.arrays) {
    array->keepAsReference();
    array->fill();
    moved.push_back(array->distanceFromReference());
  }
  runToEnd(subject.adjoint, "running the adjoint");
  Mismatch worst;
  for (size_t i = 0; i < moved.size(); ++i) {
    const double distance = subject.arrays[i]->distanceFromReference();
    const double error = distance == 0 ? 0 : distance / moved[i];
    if (std::isnan(error) || error > worst.error) worst = {error, subject.arrays[i]->name()};
  }
  return worst;
}

// Runs are enqueued back to back, so that the host's share of a launch overlaps the run before it.
inline std::vector<float> timeRuns(const Work& work, int repeats) {
  std::vector<cudaEvent_t> events(repeats + 1);
  for (cudaEvent_t& event : events) require(cudaEventCreate(&event), "creating an event");
  for (cudaEvent_t event : events) {
    work();  // the first run, before any event, warms up
    require(cudaEventRecord(event), "recording an event");
  }
  require(cudaDeviceSynchronize(), "timing");
  std::vector<float> times(repeats);
  for (int i = 0; i < repeats; ++i) require(cudaEventElapsedTime(&times[i], events[i], events[i + 1]), "timing");
  for (cudaEvent_t event : events) require(cudaEventDestroy(event), "destroying an event");
  return times;
}

inline float medianMilliseconds(const Work& work, const Arrays& arrays) {
  fillAll(arrays);
  const float affordable = kBudgetMilliseconds / timeRuns(work, 1).front();
  std::vector<float> times =
      timeRuns(work, static_cast<int>(std::clamp<float>(affordable, kFewestRepeats, kMostRepeats)));
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

inline bool measure(const Subject& subject) {
  const Mismatch mismatch = compareWithBaseline(subject);
  const bool agrees = mismatch.error <= kTolerance;
  const float forward = medianMilliseconds(subject.forward, subject.arrays);
  const float baseline = medianMilliseconds(subject.baseline, subject.arrays);
  const float adjoint = medianMilliseconds(subject.adjoint, subject.arrays);
  std::printf("| %s | %.3f | %.3f | %.3f | %.2f | %zu | %.0e%s |\n", subject.name, forward, baseline, adjoint,
              adjoint / baseline, subject.workspaceBytes, mismatch.error,
              agrees ? "" : (" WRONG: " + mismatch.array).c_str());
  return agrees;
}

// The forward kernel comes last, because it may change the adjoints' inputs.
inline void runOnceForProfiler(const Subject& subject) {
  fillAll(subject.arrays);
  require(cudaDeviceSynchronize(), "filling");
  require(cudaProfilerStart(), "starting the profiler");
  runToEnd(subject.adjoint, "running the adjoint");
  runToEnd(subject.baseline, "running the baseline");
  runToEnd(subject.forward, "running the forward kernel");
  require(cudaProfilerStop(), "stopping the profiler");
}

}  // namespace bench
