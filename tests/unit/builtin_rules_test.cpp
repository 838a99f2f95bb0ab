// What finite differences can't tell about the built-in rules. The kernels in tests/kernels/rules check the rest.
#include <gtest/gtest.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Regex.h>

#include <cmath>
#include <filesystem>
#include <map>
#include <numbers>

#include "rules/rules.h"

namespace adgen {
namespace {

using Values = std::vector<double>;

double operate(const std::string& operation, const Values& v) {
  using Operation = double (*)(double, double);
  static const std::map<std::string, Operation> operations = {
      {"+", [](double a, double b) { return a + b; }},
      {"-", [](double a, double b) { return a - b; }},
      {"*", [](double a, double b) { return a * b; }},
      {"/", [](double a, double b) { return a / b; }},
      {"<", [](double a, double b) -> double { return a < b; }},
      {">", [](double a, double b) -> double { return a > b; }},
      {"<=", [](double a, double b) -> double { return a <= b; }},
      {">=", [](double a, double b) -> double { return a >= b; }},
      {"==", [](double a, double b) -> double { return a == b; }},
      {"!=", [](double a, double b) -> double { return a != b; }},
      {"&&", [](double a, double b) -> double { return a != 0 && b != 0; }},
      {"||", [](double a, double b) -> double { return a != 0 || b != 0; }},
      {"pow", [](double a, double b) { return std::pow(a, b); }},
      {"log", [](double a, double) { return std::log(a); }},
      {"fabs", [](double a, double) { return std::fabs(a); }},
      {"sinpi", [](double a, double) { return std::sin(std::numbers::pi * a); }},
      {"cospi", [](double a, double) { return std::cos(std::numbers::pi * a); }},
  };
  return operations.at(operation)(v.front(), v.back());
}

double evaluate(const Formula& formula, const Values& arguments, double result) {
  const auto operand = [&](std::size_t i) { return evaluate(formula.operands.at(i), arguments, result); };
  switch (formula.kind) {
    case Formula::Kind::Number: return formula.value;
    case Formula::Kind::Argument: return arguments.at(formula.argument);
    case Formula::Kind::Result: return result;
    case Formula::Kind::Select: return operand(operand(0) != 0 ? 1 : 2);
    case Formula::Kind::Unary: return operate(formula.text, {0, operand(0)});
    default: return operate(formula.text, {operand(0), operand(formula.operands.size() - 1)});
  }
}

Values gradient(const std::string& name, const Values& arguments, double result) {
  static const RuleSet rules = RuleSet::load({});
  const Rule* rule = rules.find(name, arguments.size());
  if (rule == nullptr) return {};
  Values partials;
  for (const std::optional<Formula>& partial : rule->partials)
    partials.push_back(partial ? evaluate(*partial, arguments, result) : 0);
  return partials;
}

void addCalledNames(llvm::StringRef source, llvm::StringSet<>& names) {
  static const llvm::Regex call(R"(([A-Za-z0-9_]+)\()");
  for (const llvm::StringRef line : llvm::split(source, '\n')) {
    llvm::StringRef code = line.split("//").first;
    llvm::SmallVector<llvm::StringRef> match;
    for (; call.match(code, &match); code = code.drop_front(match[0].end() - code.begin())) names.insert(match[1]);
  }
}

TEST(BuiltInRules, AreAllCalledByACheckedKernel) {
  llvm::StringSet<> called;
  for (const auto& entry : std::filesystem::directory_iterator(ADGEN_SOURCE_DIR "/tests/kernels/rules")) {
    const auto buffer = llvm::MemoryBuffer::getFile(entry.path().string());
    ASSERT_TRUE(buffer) << entry.path();
    addCalledNames((*buffer)->getBuffer(), called);
  }
  const RuleSet rules = RuleSet::load({});
  ASSERT_FALSE(rules.all().empty());
  for (const Rule& rule : rules.all())
    for (const std::string& name : rule.names)
      EXPECT_TRUE(called.contains(name)) << "no kernel in tests/kernels/rules calls " << name;
}

TEST(BuiltInRules, GiveATieToTheFirstArgument) {
  for (const char* name : {"fmax", "fmin"}) EXPECT_EQ(gradient(name, {2, 2}, 2), Values({1, 0})) << name;
  EXPECT_EQ(gradient("fabs", {0}, 0), Values({1}));
  EXPECT_EQ(gradient("__saturatef", {0}, 0), Values({1}));
  EXPECT_EQ(gradient("__saturatef", {1}, 1), Values({1}));
}

TEST(BuiltInRules, PassOverANaNOperand) {
  for (const char* name : {"fmax", "fmin"}) {
    EXPECT_EQ(gradient(name, {2, NAN}, 2), Values({1, 0})) << name;
    EXPECT_EQ(gradient(name, {NAN, 2}, 2), Values({0, 1})) << name;
  }
}

TEST(BuiltInRules, AreZeroAtTheOrigin) {
  const std::map<std::string, Values> origins = {
      {"sqrt", {0}}, {"hypot", {0, 0}}, {"atan2", {0, 0}}, {"norm3d", {0, 0, 0}}, {"norm4d", {0, 0, 0, 0}}};
  for (const auto& [name, zeros] : origins) EXPECT_EQ(gradient(name, zeros, 0), zeros) << name;
}

TEST(BuiltInRules, KeepPowFiniteAtZeroAndBelow) {
  EXPECT_EQ(gradient("pow", {0, 0}, 1), Values({0, 0}));
  EXPECT_EQ(gradient("pow", {0, 1}, 0), Values({1, 0}));
  EXPECT_EQ(gradient("pow", {0, 2.5}, 0), Values({0, 0}));
  EXPECT_EQ(gradient("pow", {-2, 3}, -8), Values({12, 0}));
  EXPECT_EQ(gradient("__powf", {0, 1}, 0), Values({1, 0}));
}

// The closed forms of the digamma function at whole and half-whole numbers.
TEST(BuiltInRules, ApproximateTheDigammaFunctionClosely) {
  for (const auto& [start, atStart] :
       {std::pair{1.0, -std::numbers::egamma}, std::pair{-0.5, 2 - std::numbers::egamma - 2 * std::numbers::ln2}}) {
    long double expected = atStart;
    for (int step = 0; step < 1000; ++step) {
      const double x = start + step;
      EXPECT_NEAR(gradient("lgamma", {x}, 0).at(0), static_cast<double>(expected), 2e-14) << x;
      EXPECT_NEAR(gradient("tgamma", {x}, 1).at(0), static_cast<double>(expected), 2e-14) << x;
      expected += 1.0L / x;
    }
  }
}

}  // namespace
}  // namespace adgen
