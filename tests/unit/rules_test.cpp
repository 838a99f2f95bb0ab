#include "rules/rules.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/raw_ostream.h>

#include <numbers>
#include <set>

#include "rules/rule_file.h"

namespace adgen {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

std::string fileOf(const std::string& rules) { return R"({"version": 1, "rules": [)" + rules + "]}"; }

std::string fileWithFormula(const std::string& formula) {
  return fileOf(R"({"names": ["f"], "args": ["x", "y"], "partials": [null,)" + ("\n\"" + formula + "\"]}"));
}

Formula formulaOf(const std::string& text) {
  return parseRuleFile({"r.json", fileWithFormula(text)}).at(0).partials.at(1).value_or(Formula{});
}

// The tree in prefix form, with arguments by number.
std::string shapeOf(const Formula& formula) {
  if (formula.kind == Formula::Kind::Number) return formula.text;
  if (formula.kind == Formula::Kind::Argument) return "$" + std::to_string(formula.argument);
  if (formula.kind == Formula::Kind::Result) return "result";
  std::string shape = "(" + (formula.kind == Formula::Kind::Select ? "?" : formula.text);
  for (const Formula& operand : formula.operands) shape += " " + shapeOf(operand);
  return shape + ")";
}

std::string errorIn(const std::string& text) {
  try {
    parseRuleFile({"r.json", text});
  } catch (const Refusal& refusal) {
    return refusal.what();
  }
  return "accepted";
}

// Expects `cause`, with a remedy, at the place that '@' marks in the file.
void expectError(std::string marked, const std::string& cause) {
  SCOPED_TRACE(marked);
  const llvm::StringRef before = llvm::StringRef(marked).split('@').first;
  const std::size_t column = before.size() - (before.find_last_of('\n') + 1) + 1;
  const std::string place = "r.json:" + std::to_string(before.count('\n') + 1) + ":" + std::to_string(column);
  const std::string error = errorIn(marked.erase(before.size(), 1));
  EXPECT_THAT(error, StartsWith(place + ": error: " + cause));
  EXPECT_THAT(error, HasSubstr("\nnote: "));
}

class TemporaryRuleFile {
 public:
  explicit TemporaryRuleFile(const std::string& rules) {
    int descriptor = 0;
    EXPECT_FALSE(llvm::sys::fs::createTemporaryFile("adgen rules", "json", descriptor, path_));
    remover_.setFile(path_);
    llvm::raw_fd_ostream(descriptor, /*shouldClose=*/true) << fileOf(rules);
  }

  std::string path() const { return path_.str().str(); }

 private:
  llvm::SmallString<128> path_;
  llvm::FileRemover remover_;
};

TEST(RuleFormula, FollowsThePrecedenceOfCuda) {
  EXPECT_EQ(shapeOf(formulaOf("1 - result * result")), "(- 1 (* result result))");
  EXPECT_EQ(shapeOf(formulaOf("x - y - 1")), "(- (- $0 $1) 1)");
  EXPECT_EQ(shapeOf(formulaOf("-x / (y % 2) * +y")), "(* (/ (- $0) (% $1 2)) $1)");
  EXPECT_EQ(shapeOf(formulaOf("x<=y||!x&&y!=x>1")), "(|| (<= $0 $1) (&& (! $0) (!= $1 (> $0 1))))");
  EXPECT_EQ(shapeOf(formulaOf("x < 0 ? 1 : y == 0 ? 2 : 3")), "(? (< $0 0) 1 (? (== $1 0) 2 3))");
}

TEST(RuleFormula, ReadsCallsAndCasts) {
  EXPECT_EQ(shapeOf(formulaOf("::a::b(x, g(), y + 1)")), "(a::b $0 (g) (+ $1 1))");
  EXPECT_EQ(shapeOf(formulaOf("(int)x * float(y) + static_cast<double>(x)")),
            "(+ (* (int $0) (float $1)) (double $0))");
  EXPECT_EQ(formulaOf("float(y)").kind, Formula::Kind::Cast);
}

TEST(RuleFormula, ReadsNumbers) {
  EXPECT_TRUE(formulaOf("2").isWhole);
  EXPECT_FALSE(formulaOf("2.").isWhole);
  EXPECT_FALSE(formulaOf("2e3").isWhole);
  EXPECT_EQ(formulaOf(".5e-1f").text, ".5e-1");
  EXPECT_EQ(formulaOf(".5e-1f").value, 0.05);
  EXPECT_EQ(formulaOf("M_PI").value, std::numbers::pi);
  EXPECT_EQ(formulaOf("M_LOG10E").value, std::numbers::log10e);
}

TEST(RuleFormula, LocatesMistakes) {
  expectError(fileWithFormula("2 * @z"), "unknown identifier 'z'");
  expectError(fileWithFormula("@"), "expected a number, a name or '('");
  expectError(fileWithFormula("x *@* 2"), "expected a number, a name or '('");
  expectError(fileWithFormula("x @^ 2"), "expected an operator");
  expectError(fileWithFormula("cos(x@"), "expected ')'");
  expectError(fileWithFormula("x ? 1@"), "expected ':'");
  expectError(fileWithFormula("@--x"), "a formula can't increment");
  expectError(fileWithFormula("@010"), "'010' is not a decimal number");
  expectError(fileWithFormula("@2x"), "'2x' is not a decimal number");
  expectError(fileWithFormula("@1e999"), "'1e999' is too large");
  expectError(fileWithFormula("static_cast<@long>(x)"), "a formula can't cast");
  EXPECT_THAT(errorIn(fileWithFormula(R"(x\t* z)")), StartsWith("r.json:2:1: error: unknown identifier"));
}

TEST(RuleFormula, RefusesDeepNesting) {
  for (const char* step : {"(", "- ", "x + ", "f(", "x ? 1 : "}) {
    const std::string formula = llvm::join(std::vector<std::string>(100'000, step), "") + "x";
    EXPECT_THAT(errorIn(fileWithFormula(formula)).substr(0, 100), HasSubstr("nested too deeply")) << step;
  }
}

TEST(RuleFile, KeepsWhatARuleSays) {
  const std::vector<Rule> rules = parseRuleFile({"r.json", fileOf(R"(
    {"names": ["::a::f", "std::g"], "args": ["x", "n"], "partials": ["n * x", null], "note": "Why."},
    {"names": ["log_value"], "inactive": true})")});
  ASSERT_EQ(rules.size(), 2U);
  EXPECT_THAT(rules[0].names, ElementsAre("a::f", "g"));
  EXPECT_THAT(rules[0].partialTexts, ElementsAre("n * x", ""));
  EXPECT_FALSE(rules[0].partials[1].has_value());
  EXPECT_EQ(rules[0].note, "Why.");
  EXPECT_FALSE(rules[0].inactive);
  EXPECT_TRUE(rules[1].inactive);
  EXPECT_EQ(citation(rules[1].location), "r.json:3");
}

TEST(RuleFile, AcceptsAByteOrderMarkAndCarriageReturns) {
  EXPECT_EQ(errorIn("\xEF\xBB\xBF{\"version\": 1,\r\n\"rules\": []}\r\n"), "accepted");
  EXPECT_THAT(errorIn("\xEF\xBB\xBF{\"version\": 2}"), StartsWith("r.json:1:13: error:"));
  expectError("{\"version\": 1,\r\n @\"rule\": []}\r\n", "unknown key 'rule'");
}

TEST(RuleFile, LocatesBadJson) {
  expectError("@", "this is not valid JSON");
  expectError("{\"version\": 1,\n \"rules\": [@\n", "this is not valid JSON");
  expectError(R"({"version": 1 @"rules": []})", "this is not valid JSON");
  expectError(R"({"version": 1, "rules": [], @})", "this is not valid JSON");
  expectError(R"({"version": @1e999})", "this is not valid JSON");
  expectError(std::string(16, '[') + "@" + std::string(1000, '['), "the JSON is nested too deeply");
}

TEST(RuleFile, LocatesMistakesInTheFile) {
  expectError("@[]", "expected an object");
  expectError(R"(@{"rules": []})", "the key 'version' is missing");
  expectError(R"({"version": @2, "rules": [], "later": 0})", "unknown rule file version 2");
  expectError(R"({"version": @"1", "rules": []})", "expected a version number");
  expectError(R"({"version": 1, "rules": @{}})", "expected a list of rules");
  expectError(R"({"version": 1, "rules": [], @"rules": []})", "the key 'rules' appears twice");
}

TEST(RuleFile, LocatesMistakesInARule) {
  expectError(fileOf(R"({@"name": ["f"]})"), "unknown key 'name'");
  expectError(fileOf(R"(@{"names": ["f"], "args": ["x"]})"), "the key 'partials' is missing");
  expectError(fileOf(R"({"names": @"f", "inactive": true})"), "expected a list of names");
  expectError(fileOf(R"({"names": @[], "inactive": true})"), "'names' is empty");
  expectError(fileOf(R"({"names": [@"a::"], "inactive": true})"), "'a::' is not a function's name");
  expectError(fileOf(R"({"names": ["f"], "inactive": @1})"), "expected true or false");
  expectError(fileOf(R"({"names": ["f"], "inactive": true, @"partials": []})"), "an inactive rule has no partials");
  expectError(fileOf(R"({"names": ["f"], "args": [@"result"], "partials": ["1"]})"), "'result' can't name");
  expectError(fileOf(R"({"names": ["f"], "args": ["x", @"x"], "partials": ["1", "1"]})"), "two arguments are named");
  expectError(fileOf(R"({"names": ["f"], "args": ["x"], "partials": [@1]})"), "expected a formula or null");
  expectError(fileOf(R"({"names": ["f"], "args": ["x", "y"], "partials": @["1"]})"),
              "the rule has 2 arguments but 1 partial");
}

TEST(RuleFile, RefusesADuplicateOfTheSameArity) {
  const std::string unary = R"({"names": ["f"], "args": ["x"], "partials": ["1"]},)"
                            "\n";
  expectError(fileOf(unary + R"({"names": [@"f"], "args": ["y"], "partials": ["2"]})"),
              "'f' already has a rule, on line 1");
  expectError(fileOf(unary + R"({"names": [@"f"], "inactive": true})"), "'f' already has a rule");
  EXPECT_EQ(errorIn(fileOf(unary + R"({"names": ["f"], "args": ["x", "y"], "partials": ["y", "x"]})")), "accepted");
}

TEST(RuleSet, MatchesOnNameAndArity) {
  const RuleSet rules = RuleSet::load({});
  ASSERT_NE(rules.find("tanhf", 1), nullptr);
  EXPECT_TRUE(rules.find("tanhf", 1)->builtIn);
  EXPECT_EQ(rules.find("tanhf", 2), nullptr);
  EXPECT_NE(rules.find("printf", 7), nullptr);
}

TEST(RuleSet, HasNoRuleForBitCasts) {
  const RuleSet rules = RuleSet::load({});
  for (const char* name : {"__float_as_int", "__int_as_float", "__float_as_uint", "__uint_as_float",
                           "__double_as_longlong", "__longlong_as_double", "__double2hiint", "__double2loint"})
    EXPECT_EQ(rules.find(name, 1), nullptr) << name;
}

TEST(RuleSet, NamesEachBuiltInFunctionOnce) {
  const RuleSet rules = RuleSet::load({});
  std::set<std::string> seen;
  for (const Rule& rule : rules.all())
    for (const std::string& name : rule.names) EXPECT_TRUE(seen.insert(name).second) << name;
}

TEST(RuleSet, LetsALaterFileDisplaceSingleNames) {
  const TemporaryRuleFile first(R"({"names": ["tanhf", "f"], "args": ["x"], "partials": ["1"]})");
  const TemporaryRuleFile second(R"({"names": ["f"], "args": ["x"], "partials": ["2"]})");
  const RuleSet rules = RuleSet::load({first.path(), second.path()});
  EXPECT_FALSE(rules.find("tanhf", 1)->builtIn);
  EXPECT_THAT(rules.find("tanhf", 1)->names, ElementsAre("tanhf"));
  EXPECT_THAT(rules.find("tanh", 1)->names, ElementsAre("tanh", "__tanhf"));
  EXPECT_THAT(rules.find("f", 1)->partialTexts, ElementsAre("2"));
}

TEST(RuleSet, DisplacesOnlyTheAritiesThatARuleMatches) {
  const TemporaryRuleFile file(R"({"names": ["printf"], "args": ["x"], "partials": ["1"]},
                                  {"names": ["pow"], "inactive": true})");
  const RuleSet rules = RuleSet::load({file.path()});
  EXPECT_FALSE(rules.find("printf", 1)->inactive);
  EXPECT_TRUE(rules.find("printf", 2)->inactive);
  EXPECT_TRUE(rules.find("pow", 2)->inactive);
  EXPECT_THAT(rules.find("powf", 2)->names, ElementsAre("powf"));
}

TEST(RuleSet, TreatsAnUnreadableFileAsWrongUsage) {
  EXPECT_THROW(RuleSet::load({ADGEN_SOURCE_DIR "/rules/absent.json"}), UsageError);
  EXPECT_THROW(RuleSet::load({ADGEN_SOURCE_DIR "/rules"}), UsageError);
}

}  // namespace
}  // namespace adgen
