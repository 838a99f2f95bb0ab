// Faults that show only in some launches must stop the adjoint, since it would go on to a wrong gradient.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "check/check.h"

namespace adgen {
namespace {

using testing::AllOf;
using testing::HasSubstr;

std::string failuresOf(const std::string& program, Request request = {}) {
  request.sourcePath = ADGEN_SOURCE_DIR "/tests/unit/programs/" + program;
  request.outputPath = outputPathForCheck(request.sourcePath);
  std::string text;
  for (const Diagnostic& failure : check(request, generate(request)).failures) text += render(failure);
  return text;
}

TEST(DeviceStop, AnOutputsOldContentsAreRead) {
  EXPECT_THAT(failuresOf("reads_old_output.cu"),
              AllOf(HasSubstr("traps, because the kernel reads the old"), HasSubstr("stored_or_stop(y_copy")));
}

TEST(DeviceStop, LanesMeetFromTwoArms) {
  EXPECT_THAT(failuresOf("arms_meet.cu"), AllOf(HasSubstr("traps"), HasSubstr("both arms")));
}

TEST(DeviceStop, CarvedTypesOverlapOnlyInTheSecondCase) {
  const std::string failures = failuresOf("types_overlap.cu");
  EXPECT_THAT(failures, AllOf(HasSubstr("traps"), HasSubstr("stored_as")));
  EXPECT_EQ(failures.find("error:"), failures.rfind("error:"));
}

TEST(DeviceStop, TwinsWouldShareAFootprint) {
  EXPECT_THAT(failuresOf("twins_in_a_loop.cu"), HasSubstr("an axis that the kernel ignores"));
}

TEST(DeviceStop, ASuppliedFunctionBreaksItsRoles) {
  EXPECT_THAT(failuresOf("supplied_roles.cu"), AllOf(HasSubstr("reads an input that it has overwritten"),
                                                     HasSubstr("reads an 'out' parameter before storing it")));
}

TEST(DeviceStop, TwoWritersAreNotReproducible) {
  EXPECT_EQ(failuresOf("two_writers.cu"), "");
  const std::string failures = failuresOf("two_writers.cu", {.reproducible = true});
  EXPECT_THAT(failures, HasSubstr("let only one store it: with_tangent"));
  for (const char* array : {"in_block", "across_blocks", "staged"})
    EXPECT_THAT(failures, HasSubstr(std::string("let only one store it: ") + array));
}

TEST(DeviceStop, AReproducibleSumHasNoPlaceForAnElement) {
  EXPECT_EQ(failuresOf("before_start.cu"), "");
  EXPECT_THAT(failuresOf("before_start.cu", {.reproducible = true}), HasSubstr("before an array's start"));
}

}  // namespace
}  // namespace adgen
