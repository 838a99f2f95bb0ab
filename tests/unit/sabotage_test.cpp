// The checker against adgen's real output, damaged in the ways that would matter most.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "check/check.h"

namespace adgen {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Sabotage : public testing::Test {
 protected:
  void SetUp() override {
    request_.sourcePath = ADGEN_SOURCE_DIR "/tests/unit/programs/recurrence.cu";
    request_.outputPath = outputPathForCheck(request_.sourcePath);
    request_.fastPaths = false;  // for a tape with a slot for each trip
    generated = generate(request_);
  }

  void replaceAll(const std::string& from, const std::string& to) {
    std::string& text = generated.source;
    ASSERT_THAT(text, HasSubstr(from));
    for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
      text.replace(at, from.size(), to);
  }

  std::string failures() const {
    std::string text;
    for (const Diagnostic& failure : check(request_, generated).failures) text += render(failure);
    return text;
  }

  Generated generated;

 private:
  Request request_;
};

TEST_F(Sabotage, NoneIsFoundInTheTextAsGenerated) { EXPECT_EQ(failures(), ""); }

TEST_F(Sabotage, ARemovedAtomicIsARace) {
  replaceAll("atomicAdd(", "PLAIN_ADD(");
  generated.source.insert(0, "#define PLAIN_ADD(address, value) (*(address) += (value))\n");
  EXPECT_THAT(failures(), AllOf(HasSubstr("recurrence.grad.cu:"), HasSubstr("d_table["), HasSubstr("in a race")));
}

TEST_F(Sabotage, ATapeThatIsTooShortIsOverrun) {
  replaceAll("adgen::tape<float>(", "adgen::tape<float>(-2 + ");
  EXPECT_THAT(failures(), AllOf(HasSubstr("recurrence.grad.cu:"), HasSubstr("out of bounds")));
}

}  // namespace
}  // namespace adgen
