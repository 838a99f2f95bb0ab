// Compares and times work on the device.
#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "arrays.cuh"

namespace bench {

constexpr int kMostRepeats = 31;
constexpr int kFewestRepeats = 3;
constexpr float kBudgetMilliseconds = 250;

// Enqueues work on the default stream, and throws if it can't.
using Work = std::function<void()>;

inline void runToEnd(const Work& work, const char* what) {
  work();
  require(cudaDeviceSynchronize(), what);
}

// Each array's error is relative to how far the reference moved it, so random starting values hide nothing, and an
// array that the reference leaves alone must not change at all.
struct Mismatch {
  double error = 0;  // of the worst array
  std::string array;
  double overall = 0;  // of all the arrays, taken as one vector
};

// `prepare` gives the arrays the contents that both start from.
template <typename ArrayPointers>
Mismatch compare(const ArrayPointers& arrays, const Work& prepare, const Work& reference, const Work& candidate) {
  prepare();
  runToEnd(reference, "running the reference");
  for (const auto& array : arrays) array->keepAsReference();
  prepare();
  std::vector<double> moved;
  for (const auto& array : arrays) moved.push_back(array->distanceFromReference());
  runToEnd(candidate, "running adgen's code");
  Mismatch mismatch;
  double allDistances = 0, allMoves = 0;
  for (size_t i = 0; i < moved.size(); ++i) {
    const double distance = arrays[i]->distanceFromReference();
    const double error = distance == 0 ? 0 : distance / moved[i];
    if (std::isnan(error) || error > mismatch.error) mismatch = {error, arrays[i]->name()};
    allDistances = std::hypot(allDistances, distance);
    allMoves = std::hypot(allMoves, moved[i]);
  }
  mismatch.overall = allDistances / allMoves;
  return mismatch;
}

inline float median(std::vector<float> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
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

inline int affordableRepeats(const Work& work) {
  const float affordable = kBudgetMilliseconds / timeRuns(work, 1).front();
  return static_cast<int>(std::clamp<float>(affordable, kFewestRepeats, kMostRepeats));
}

inline float medianMilliseconds(const Work& work) { return median(timeRuns(work, affordableRepeats(work))); }

inline float microsecondsOnHost(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<float, std::micro>(std::chrono::steady_clock::now() - start).count();
}

// How long enqueueing takes. There are too few calls to fill the stream's queue, so none waits for the device.
inline float medianCallMicroseconds(const Work& work, int repeats, bool synchronizesBetween) {
  work();
  std::vector<float> times(repeats);
  for (float& time : times) {
    if (synchronizesBetween) require(cudaDeviceSynchronize(), "timing");
    time = microsecondsOnHost(work);
  }
  require(cudaDeviceSynchronize(), "timing");
  return median(times);
}

}  // namespace bench
