#include "support/fill_template.h"

#include <gmock/gmock.h>

namespace adgen {
namespace {

using llvm::json::Array;
using llvm::json::Object;

TEST(FillTemplate, PrintsValuesAsTheyAre) {
  EXPECT_EQ(fillPattern("{{type}} x{{{n}}};", Object{{"type", "A<B>&"}, {"n", 3}}), "A<B>& x{3};");
}

TEST(FillTemplate, RepeatsSectionsAndSeesOuterNames) {
  EXPECT_EQ(fillPattern("{{#a}}{{x}}{{#a}}{{.}}{{/a}};{{/a}}",
                        Object{{"x", "o"}, {"a", Array{Object{{"a", Array{1, 2}}}, Object{{"x", "i"}, {"a", false}}}}}),
            "o12;i;");
  EXPECT_EQ(fillPattern("{{^a}}1{{/a}}{{^b}}2{{/b}}{{^c}}3{{/c}}", Object{{"a", ""}, {"b", true}}), "13");
}

TEST(FillTemplate, DropsLinesThatHoldOnlyATag) {
  EXPECT_EQ(fillPattern("{{! why }}\n  {{#a}}\n  x\n  {{/a}}\n{{#a}}y{{/a}}\n", Object{{"a", true}}), "  x\ny\n");
}

TEST(FillTemplate, RejectsMistakes) {
  for (const char* pattern : {"{{missing}}", "{{#a}}", "{{a", "{{"})
    EXPECT_THROW(fillPattern(pattern, Object{{"a", true}}), std::logic_error) << pattern;
}

}  // namespace
}  // namespace adgen
